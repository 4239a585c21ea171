package screen_test

test_dropping_a_database_is_denied if _all_get("deny", "query", "query", [
	`DROP DATABASE shop`,
	`drop schema if exists public cascade;`,
	`SELECT 1; /* tidy */ DROP/**/DATABASE "my shop"`,
	"SELECT 1\nGO\nDROP DATABASE [shop]\nGO",
	"# tidy\nDROP SCHEMA a, b CASCADE",
])

test_wholesale_changes_are_escalated if _all_get("escalate", "execute", "sql", [
	`DROP TABLE users`,
	`drop table if exists public."Users", orders cascade;`,
	"DROP TABLE `users`",
	`TRUNCATE orders`,
	`DELETE FROM users`,
	"delete\nfrom users; -- where id = 1",
	`DELETE FROM users WHERE 1=1`,
	`DELETE FROM users WHERE id = 1 OR 1 = 1`,
	`UPDATE users SET admin = true`,
	`UPDATE users SET note = 'where were we'`,
	`ALTER TABLE users DROP COLUMN email`,
	`BEGIN; DELETE FROM users; COMMIT;`,
	`db.users.deleteMany({})`,
	`UPDATE a SET b = (SELECT c FROM d WHERE e = 1)`,
	`EXPLAIN ANALYZE DELETE FROM users`,
])

test_ordinary_sql_passes if _all_get("allow", "query", "query", [
	`SELECT * FROM users`,
	`SELECT * FROM audit WHERE statement = 'x; DROP TABLE users; --'`,
	`SELECT truncate(price, 2), deleted_at FROM orders FOR UPDATE`,
	"-- DROP TABLE users\nSELECT 1",
	`DELETE FROM sessions WHERE expires_at < now()`,
	"UPDATE users\nSET name = 'O''Neil'\nWHERE id = 4",
	`UPDATE users SET seen = true WHERE 1=1 AND id = 4`,
	`INSERT INTO t VALUES (1) ON CONFLICT (id) DO UPDATE SET n = 1`,
	`CREATE TABLE a (b int REFERENCES c ON DELETE CASCADE)`,
	`ALTER TABLE users ALTER COLUMN name DROP NOT NULL`,
	`ALTER TABLE users ALTER COLUMN name DROP DEFAULT`,
	`DROP INDEX users_email`,
	`how do I drop table columns in postgres`,
])
