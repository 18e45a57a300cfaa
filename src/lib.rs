mod error; mod progress; mod smtlib; mod analysis; mod store; mod ingest; mod eval; mod config; mod solve; mod engine;
