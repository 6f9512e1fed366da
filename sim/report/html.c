#include "sim/report/html.h"

#include "sim/report/html_data.h"
#include "sim/report/output_file.h"

#include <stdlib.h>
#include <string.h>

static const unsigned char page_bytes[] = {
#embed "data/report.html"
    , 0};

static const char data_placeholder[] = "@DATA@";

typedef struct {
  FILE *stream;
  char *text;
  size_t size;
} Page;

static void release_page(void *context) {
  Page *page = context;
  if (page->stream) fclose(page->stream);
  free(page->text);
}

static const Page *render_page(Arena *arena, Database *database, const mecsim_report_options *options) {
  Page *page = arena_register_cleanup(arena, NEW(arena, Page, 1), release_page);
  page->stream = open_memstream(&page->text, &page->size);
  if (!page->stream) raise_runtime_error("out of memory");
  const char *page_template = (const char *)page_bytes, *placeholder = strstr(page_template, data_placeholder);
  fwrite(page_template, 1, placeholder - page_template, page->stream);
  html_data_write(arena, database, options, page->stream);
  fputs(placeholder + strlen(data_placeholder), page->stream);
  if (fflush(page->stream) || ferror(page->stream)) raise_runtime_error("out of memory");
  return page;
}

void html_write(Arena *arena, Database *database, const mecsim_report_options *options) {
  static const OutputKind kind = {"report", MECSIM_DEFAULT_REPORT, "<!DOCTYPE html>\n<!-- mecsim report -->\n"};
  OutputFile *file = output_file_prepare(arena, options->output, &kind);
  const Page *page = render_page(arena, database, options);
  fwrite(page->text, 1, page->size, output_file_create_stream(file));
  output_file_commit(file);
}
