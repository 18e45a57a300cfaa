-- Has `str.len`.
CREATE VIEW my_length AS SELECT formula FROM nodes WHERE op = 'str.len';
