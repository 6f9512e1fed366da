// Creates the schema of a results database, and upgrades older formats.
#pragma once

#include "sim/store/database.h"

// The format that this version writes, as `PRAGMA user_version`.
constexpr int DATABASE_FORMAT = 2;

// Brings an empty or older database to DATABASE_FORMAT in one transaction, so an interruption leaves it unchanged.
// Adds the tables, columns and indexes of data/schema.sql that it lacks, replaces the views, and runs
// data/upgrade-from-1.sql.
void migrate_database(Arena *parent, Database *database);
