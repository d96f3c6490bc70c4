"""The store in a PostgreSQL database with pgvector. docs/postgres.md describes it."""
