SELECT * FROM instances WHERE error IS NULL
