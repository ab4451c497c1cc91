import pytest

from gitkb.lenses.checks.migrations import scan

SQL, PY = "db/migrations/002_change.sql", "app/migrations/0002_change.py"
RUBY, KNEX = "db/migrate/2030_change.rb", "migrations/2030_change.js"


def found(path, text):
    """Rules without their prefix; a '!' marks one that blocks."""
    hits = scan(path, text)
    return " ".join(h.rule.removeprefix("migration-") + "!" * (h.severity == "high") for h in hits)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("DROP TABLE users;", "drop-table!"),
        ('drop table if exists public."A b", `c` cascade', "drop-table! drop-table!"),
        ("ALTER TABLE a DROP COLUMN b, DROP c;", "drop-column! drop-column!"),
        ("ALTER TABLE [dbo].[a] DROP COLUMN [key]\nGO\n", "drop-column!"),
        ("ALTER TABLE a DROP CONSTRAINT b, ALTER c DROP NOT NULL, DROP PRIMARY KEY;", ""),
        ("DROP DATABASE shop; DROP SCHEMA a CASCADE;", "drop-database! drop-database!"),
        ("DROP SCHEMA a; DROP INDEX b; DROP VIEW c;", ""),
        ("TRUNCATE a; TRUNCATE TABLE b;", "truncate! truncate!"),
        ("GRANT TRUNCATE ON a TO b; SELECT truncate(1.5, 0);", ""),
        ("DELETE FROM a;", "delete-all!"),
        ("DELETE FROM a\nWHERE id = 1;", ""),
        ("UPDATE a SET b = NULL;", "update-all!"),
        ("UPDATE a SET b = 0; UPDATE a SET b = 1 WHERE id IN (SELECT c FROM d);", "update-all"),
        ("UPDATE a SET b = 0; UPDATE a x JOIN d ON e SET x.b = 1;", "update-all"),
        ("UPDATE a SET b = 0; WITH c AS (SELECT 1) UPDATE a SET b = 1 FROM c;", "update-all"),
        ("UPDATE a SET b = 0; UPDATE a SET c = 1 WHERE b = 0;", "update-all!"),
        ("UPDATE a SET b = 1 WHERE c; UPDATE a SET b = 0;", "update-all!"),
        ("DELETE FROM a; INSERT INTO a (b) SELECT count(*) FROM c;", "delete-all"),
        ("TRUNCATE a; INSERT INTO a VALUES (1);", "truncate!"),
        ("UPDATE a SET b = (SELECT c FROM d WHERE e);", "update-all"),
        ("ALTER TABLE a ADD b int; UPDATE a SET b = 0;", "update-all"),
        ("UPDATE a SET b = 0 WHERE c; UPDATE a JOIN d ON e SET b = 0;", ""),
        ("ALTER TABLE a RENAME TO b; ALTER TABLE c RENAME d TO e;", "rename rename"),
        ("RENAME TABLE a TO b; ALTER TABLE c CHANGE d e int;", "rename rename"),
        ("ALTER TABLE a RENAME CONSTRAINT b TO c;", ""),
        ("ALTER TABLE a ALTER b TYPE int, MODIFY c int;", "type-change type-change"),
        ("ALTER TABLE a ALTER COLUMN type SET DEFAULT 1;", ""),
        ("CREATE UNIQUE INDEX i ON a (b);", "blocking-index"),
        ("CREATE INDEX CONCURRENTLY i ON a (b);", ""),
        ("ALTER TABLE a ADD b numeric(8, 2) NOT NULL;", "not-null-column"),
        ("ALTER TABLE a ADD b int NOT NULL DEFAULT 0;", ""),
        ("ALTER TABLE a ALTER b SET NOT NULL;", "set-not-null"),
        ("ALTER TABLE a ADD CONSTRAINT c CHECK (b IS NOT NULL);", "validated-constraint"),
        ("ALTER TABLE a ADD FOREIGN KEY (b) REFERENCES c ON DELETE CASCADE NOT VALID;", ""),
        ("LOCK TABLE a; VACUUM FULL b;", "table-lock table-lock"),
        ("VACUUM a; REINDEX TABLE CONCURRENTLY a;", ""),
        ("-- DROP TABLE a;\n/* ; DROP TABLE a; */ SELECT 'it''s; DROP TABLE a';", ""),
        ("INSERT INTO `a` VALUES ('it\\'s; DROP TABLE a');", ""),
        ("SELECT '\\'; DROP TABLE a;", "drop-table!"),
        ("COPY a FROM stdin;\nit's; DROP TABLE a;\n\\.\nTRUNCATE b;", "truncate!"),
        ("-- +goose Up\nTRUNCATE a;\n-- +goose Down\nDROP TABLE b;", "truncate!"),
        ("-- migrate:down\nDROP TABLE b;\n-- migrate:up\nTRUNCATE a;", "truncate!"),
        ("# --- !Downs\nDROP TABLE b;", ""),
        ("-- rollback is by restore\nDROP TABLE b;", "drop-table!"),
        ("CREATE TEMP TABLE a (b int); CREATE INDEX i ON a (b); DROP TABLE a;", ""),
        ("SELECT b INTO a FROM c; DROP TABLE a; DROP TABLE #d; DROP TEMPORARY TABLE e;", ""),
        ("DROP TABLE tmp_import;", "drop-table"),
        ("DROP TABLE IF EXISTS a; CREATE TABLE a (b int);", "drop-table"),
        ("CREATE TABLE n AS SELECT b FROM a; DROP TABLE a; ALTER TABLE n RENAME TO a;", ""),
        ("ALTER TABLE a RENAME TO o; CREATE TABLE a AS SELECT b FROM o; DROP TABLE o;", ""),
        ("ALTER TABLE a ADD n int, DROP b; ALTER TABLE a RENAME n TO b;", "drop-column"),
        ("CREATE FUNCTION f() RETURNS void AS $x$ BEGIN SELECT 1; TRUNCATE a; END $x$;", ""),
        ("CREATE TRIGGER t AFTER INSERT ON a BEGIN SELECT 1; DELETE FROM b; END;", ""),
        (
            "DELIMITER $$\nCREATE PROCEDURE p() BEGIN IF a THEN SELECT 1; END IF; TRUNCATE b; END$$"
            "\nDELIMITER ;\nDROP TABLE c;",
            "drop-table!",
        ),
        ("ALTER TABLE a DROP b, ADD b int;", "drop-column"),
        ("DO $$ BEGIN DROP TABLE a; END $$;", "drop-table!"),
        ("DO $$ BEGIN IF b THEN DROP TABLE a; END IF; END $$;", "drop-table"),
    ],
)
def test_sql(text, expected):
    assert found(SQL, text) == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("prisma/migrations/2030_a/migration.sql", "drop-table!"),
        ("sql/V1_2__drop.sql", "drop-table!"),
        ("sql/2.up.sql", "drop-table!"),
        ("queries/reset.sql", "drop-table"),
        ("migrations/2.down.sql", ""),
        ("migrations/2/down.sql", ""),
        ("db/migration/U2__drop.sql", ""),
        ("tests/migrations/2.sql", ""),
    ],
)
def test_only_forward_migrations_block(path, expected):
    assert found(path, "DROP TABLE a;") == expected


def test_a_schema_dump_is_quiet():
    assert found("schema.sql", "DROP TABLE a; CREATE TABLE a (b int); CREATE INDEX ON c (d);") == ""


@pytest.mark.parametrize(
    ("operations", "expected"),
    [
        ("m.DeleteModel(name='A'), m.RemoveField('b', 'c')", "drop-table! drop-column!"),
        ("m.CreateModel('A', []), m.RemoveField(model_name='a', name='b')", ""),
        ("m.RenameField('a', 'b', 'c'), m.RenameModel('D', 'E')", "rename rename"),
        ("m.AddIndex('a', i), AddIndexConcurrently('a', i)", "blocking-index"),
        ("m.RunSQL(['TRUNCATE a'], 'DROP TABLE b')", "truncate!"),
        ("m.RunSQL('SELECT 1', reverse_sql='DROP TABLE b')", ""),
        ("m.SeparateDatabaseAndState(state_operations=[m.DeleteModel('A')])", ""),
        ("m.RunPython(wipe)", "delete-all!"),
        ("m.RunPython(noop, wipe)", ""),
        ("m.DeleteModel('A')]; replaces = [('app', '0001')", ""),
    ],
)
def test_django(operations, expected):
    helper = "def wipe(apps, editor):\n    editor.execute('DELETE FROM a')\n"
    assert found(PY, f"{helper}class Migration:\n    operations = [{operations}]\n") == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("op.drop_table('a'); op.drop_column(T, 'c')", "drop-table! drop-column!"),
        ("op.drop_table(name)", "drop-table"),
        ("op.execute(f'CREATE TABLE {T} (a int)'); op.drop_table(T)", ""),
        ("with op.batch_alter_table('a') as b: b.drop_column('c')", "drop-column!"),
        ("op.add_column('a', sa.Column('b', sa.Text, nullable=False))", "not-null-column"),
        ("op.add_column('a', sa.Column('b', nullable=False, server_default='0'))", ""),
        ("op.alter_column('a', 'b', type_=sa.Text, nullable=False)", "set-not-null type-change"),
        ("op.alter_column('a', 'b', nullable=True)", ""),
        ("op.create_index('i', 'a', ['b'])", "blocking-index"),
        ("op.create_index('i', 'a', ['b'], postgresql_concurrently=True)", ""),
        ("op.create_foreign_key('k', 'a', 'b', [], [])", "validated-constraint"),
        ("op.execute(sa.text('DELETE FROM a'))", "delete-all!"),
        ("op.execute(f'DELETE FROM a {condition}')", "delete-all"),
        ("op.execute('DELETE FROM a ' + condition)  # op.drop_table('a')", ""),
    ],
)
def test_alembic(body, expected):
    text = f"T = 'b'\ndef upgrade():\n    {body}\ndef downgrade():\n    op.drop_table('z')\n"
    assert found("alembic/versions/a1.py", text) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("drop_table :a\nremove_column :b, :c, :text", "drop-table! drop-column!"),
        ("change_table :a do |t|\nt.remove :b, :c\nend", "drop-column! drop-column!"),
        ("rename_column :a, :b, :c\nchange_column :a, :d, :text", "rename type-change"),
        ("add_index :a, :b", "blocking-index"),
        ("add_index :a, :b,\n  algorithm: :concurrently", ""),
        ("create_table(:a) { |t| t.text :b }\nadd_index :a, :b", ""),
        ("add_column :a, :b, :text, null: false", "not-null-column"),
        ("add_column :a, :b, :text, null: false, default: ''", ""),
        ("change_column_null :a, :b, false\nchange_column_null :a, :c, true", "set-not-null"),
        ("add_foreign_key :a, :b\nadd_foreign_key :a, :c, validate: false", "validated-constraint"),
        ("execute <<~SQL\n  DELETE FROM a\nSQL", "delete-all!"),
        ("# drop_table :a\nsay 'drop_table :a'", ""),
        ("reversible do |d|\nd.down { drop_table :a }\nd.up { truncate :b }\nend", "truncate!"),
        ("end\ndef helper\ndrop_table :a", "drop-table"),
    ],
)
def test_rails(body, expected):
    text = (
        f"class A < ActiveRecord::Migration\ndef up\n{body}\nend\ndef down\ndrop_table :z\nend\nend"
    )
    assert found(RUBY, text) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("knex.schema.dropTableIfExists('a')", "drop-table!"),
        ("knex.schema.table('a', t => t.dropColumns('b', 'c'))", "drop-column! drop-column!"),
        ("knex.schema.alterTable('a', t => t.renameColumn('b', 'c'))", "rename"),
        ("knex.schema.table('a', t => t.text('b').alter())", "type-change"),
        ("knex.schema.table('a', t => t.text('b').notNullable())", "not-null-column"),
        ("knex.schema.table('a', t => t.text('b').notNullable().defaultTo(''))", ""),
        ("knex.schema.createTable('a', t => t.text('b').notNullable().index())", ""),
        ("knex('a').del(); knex('b').truncate()", "delete-all! truncate!"),
        ("knex('a').del().where({b}); knex('a').where({b}).del()", ""),
        ("knex.raw(`DROP TABLE a`)", "drop-table!"),
        ("knex.raw(`DELETE FROM a ${condition}`)", "delete-all"),
        ("// knex.schema.dropTable('a')\nlog(\"knex.schema.dropTable('a')\")", ""),
    ],
)
def test_knex(body, expected):
    down = "exports.down = knex => knex.schema.dropTable('z');\n"
    assert found(KNEX, f"{down}exports.up = async knex => {{\n{body}\n}};\n{down}") == expected


def test_the_command_reports_only_what_is_new(repo):
    repo.commit({SQL: "DROP TABLE old;\n"})
    repo.stage({SQL: "-- Tidy\nDROP TABLE old;\n\nDROP TABLE users;\n"})
    findings = repo.json("check", "--staged", code=1)["findings"]
    assert [(f["rule"], f["line"]) for f in findings] == [("migration-drop-table", 4)]


def test_an_unreadable_migration_is_not_a_pass(repo):
    repo.commit({PY: "class Migration(:\n"})
    repo.stage({PY: "class Migration((:\n", SQL: "SELECT 'open;\n", "migrations/t.sql": "{{ ' }}"})
    report = repo.api().check(staged=True)
    assert report.outcome == "could-not-check"
    skipped = report.skipped
    assert [s.path for s in skipped if s.failed and s.check == "migrations"] == [SQL]


@pytest.mark.parametrize("folder", ["db/old_migrations", "db/migrate/archive"])
def test_archived_migrations_are_not_judged(repo, folder):
    repo.stage({f"{folder}/002_change.sql": "DROP TABLE a;"})
    report = repo.api().check()
    assert report.outcome == "clean"
    assert report.findings == ()


def test_a_migration_that_comes_back_from_an_archive_is_old(repo):
    repo.commit({"db/old_migrations/002_change.sql": "DROP TABLE a;"})
    repo.git("mv", "db/old_migrations", "db/migrations")
    report = repo.api().check()
    assert report.outcome == "clean"
    assert report.findings == ()


@pytest.mark.parametrize(
    ("folder", "expected"),
    [("postgres", "blocking-index drop-table!"), ("sqlite", "drop-table!")],
)
def test_advice_that_only_postgres_can_follow_is_kept_to_it(folder, expected):
    text = "CREATE INDEX i ON a (b); DROP TABLE c;"
    assert found(f"migrations/{folder}/002_change.sql", text) == expected


RAILS_INDEX = "class A < ActiveRecord::Migration\n  def change\n    add_index :a, :b\n  end\nend\n"


@pytest.mark.parametrize(
    ("manifest", "drivers", "is_advised"),
    [
        ("Gemfile", 'gem "sqlite3"\n# gem "pg"\n', False),
        ("Gemfile", "gem 'sqlite3'\ngem 'pg'\n", True),
        ("other/Gemfile", 'gem "trilogy"\n', True),
        ("db/migrations/migration_lock.toml", 'provider = "mysql"\n', False),
    ],
)
def test_a_project_on_another_database_gets_no_postgres_advice(repo, manifest, drivers, is_advised):
    repo.commit({manifest: drivers})
    repo.stage({RUBY: RAILS_INDEX} if "Gemfile" in manifest else {SQL: "CREATE INDEX i ON a (b);"})
    rules = [each.rule for each in repo.api().check(staged=True).findings]
    assert ("migration-blocking-index" in rules) == is_advised
