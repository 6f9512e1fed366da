// Finds a table's separator and its header, below any title, and in it the columns and their units.
#pragma once

#include "sim/scenario/formats/table.h"

// Leaves `records` before the first row, with its separator set. `arena` owns what the result points to.
TableHeader table_header_read(Arena *arena, RecordReader *records, const TableSpec *spec);

// Raises an input error if the JSON key `name`, which the header lacks, should have been read.
void table_header_check_late_key(const TableHeader *header, const TableSpec *spec, const char *name,
                                 InputLocation location);

// Returns the index of the column that reads `cell`, `spec->column_count` if only a filter or a time of day uses it,
// and -1 if it is ignored.
int32_t table_header_find_reader(const TableHeader *header, const TableSpec *spec, int32_t cell);
