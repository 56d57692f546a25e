// SQLite keeps pointers, calls back, and hands out memory of its own that it later reuses.
// flags: -lsqlite3
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct totals { int rows; long sum; };

static int add_row(void *context, int count, char **values, char **names) {
    struct totals *totals = context;
    totals->rows++;
    for (int i = 0; i < count; i++)
        totals->sum += values[i][0] + names[i][0];   // at#1: names[0][0] == 110
    return 0;
}
static void triple(sqlite3_context *context, int count, sqlite3_value **values) {
    int *scratch = sqlite3_malloc(count * (int)sizeof(int));
    *scratch = 3 * sqlite3_value_int(values[0]);
    sqlite3_result_int(context, *scratch);
    sqlite3_free(scratch);
}

int main(void) {
    sqlite3 *db;
    sqlite3_stmt *statement;
    struct totals totals = { 0, 0 };
    int kept = 7;
    if (sqlite3_open(":memory:", &db) != SQLITE_OK)
        return 1;
    sqlite3_create_function(db, "triple", 1, SQLITE_UTF8, NULL, triple, NULL, NULL);
    sqlite3_exec(db, "create table t(n, name)", NULL, NULL, NULL);
    sqlite3_prepare_v2(db, "insert into t values(?, ?)", -1, &statement, NULL);
    for (int i = 0; i < 300; i++) {
        char *name = malloc(16);
        snprintf(name, 16, "name %d", i);
        sqlite3_bind_int(statement, 1, i);
        sqlite3_bind_text(statement, 2, name, -1, free);
        sqlite3_step(statement);
        sqlite3_reset(statement);
    }
    sqlite3_finalize(statement);
    sqlite3_exec(db, "select triple(n) as n, name from t order by name", add_row, &totals, NULL);
    long letters = 0;   // at: totals.rows == 300; *&kept == 7
    sqlite3_prepare_v2(db, "select name from t", -1, &statement, NULL);
    while (sqlite3_step(statement) == SQLITE_ROW)
        for (const unsigned char *p = sqlite3_column_text(statement, 0); *p; p++)
            letters += *p;
    sqlite3_finalize(statement);
    sqlite3_close(db);
    printf("%d %ld %ld %d\n", totals.rows, totals.sum, letters, *&kept);
    return 0;
}
