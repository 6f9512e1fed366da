#include "sim/scenario/formats/xml.h"

#include <expat.h>
#include <string.h>

constexpr int MAX_DEPTH = 64;

typedef struct {
  Input *input;
  XmlHandler handler;
  XML_Parser parser;
  XmlElement element;
  char text[256];
  int text_length;
  int token_bytes; // since the last tag
  Error error;
} XmlReader;

bool xml_has_name(const XmlElement *element, const char *name) {
  return !strcmp(element->name, name);
}

const char *xml_find_attribute(const XmlElement *element, const char *name) {
  for (const char **pair = element->attributes; *pair; pair += 2)
    if (!strcmp(*pair, name)) return pair[1];
  return nullptr;
}

const char *xml_require_attribute(const XmlElement *element, const char *name) {
  const char *value = xml_find_attribute(element, name);
  if (!value) raise_input_error(element->location, "<%.40s> has no `%s`; give it one", element->name, name);
  return value;
}

static InputLocation get_location(const XmlReader *reader) {
  return (InputLocation){reader->input->location.file, (int)XML_GetCurrentLineNumber(reader->parser)};
}

static void begin_element(void *context) {
  XmlReader *reader = context;
  if (++reader->element.depth > MAX_DEPTH)
    raise_input_error(reader->element.location, "elements are nested more than %d deep; flatten them", MAX_DEPTH);
  reader->handler.begin(reader->handler.context, &reader->element);
}

static void end_element(void *context) {
  XmlReader *reader = context;
  while (reader->text_length && (unsigned char)reader->text[reader->text_length - 1] <= ' ') reader->text_length--;
  reader->text[reader->text_length] = 0;
  if (reader->handler.end) reader->handler.end(reader->handler.context, &reader->element);
  reader->element.depth--;
}

static void raise_external_entity_error(void *reader) {
  raise_input_error(get_location(reader),
                    "an XML entity or DTD points outside the file, and is not followed; write its content in place");
}

// Expat may call handlers after XML_StopParser.
static void run_guarded(XmlReader *reader, void (*body)(void *reader)) {
  if (!reader->error.kind && !error_guard(&reader->error, body, reader)) XML_StopParser(reader->parser, XML_FALSE);
  reader->token_bytes = reader->text_length = 0;
}

static void set_tag(XmlReader *reader, const char *name, const char **attributes) {
  const char *colon = strchr(name, ':');
  reader->element.name = colon ? colon + 1 : name;
  reader->element.attributes = attributes;
  reader->element.location = get_location(reader);
}

static void on_start(void *reader, const char *name, const char **attributes) {
  set_tag(reader, name, attributes);
  run_guarded(reader, begin_element);
}

static void on_end(void *reader, const char *name) {
  set_tag(reader, name, nullptr);
  run_guarded(reader, end_element);
}

static void on_text(void *context, const char *text, int length) {
  XmlReader *reader = context;
  for (int i = 0; i < length && reader->text_length + 1 < COUNT_OF(reader->text); i++)
    if (reader->text_length || (unsigned char)text[i] > ' ') reader->text[reader->text_length++] = text[i];
}

static void on_doctype(void *reader, const char *, const char *system_id, const char *, int) {
  if (system_id) run_guarded(reader, raise_external_entity_error);
}

static void on_entity(void *reader, const char *, int, const char *, int, const char *, const char *system_id,
                      const char *, const char *) {
  if (system_id) run_guarded(reader, raise_external_entity_error);
}

static void free_parser(void *parser) {
  XML_ParserFree(parser);
}

[[noreturn]] static void raise_syntax_error(const XmlReader *reader, bool at_end) {
  if (reader->error.kind) error_raise(&reader->error);
  enum XML_Error code = XML_GetErrorCode(reader->parser);
  if (code == XML_ERROR_NO_MEMORY) raise_runtime_error("out of memory");
  if (at_end && (code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_UNCLOSED_TOKEN || code == XML_ERROR_PARTIAL_CHAR))
    raise_input_error(get_location(reader),
                      "the file ends before its root element does, so it may be truncated; copy or export it again");
  raise_input_error(get_location(reader),
                    "this is not valid XML (%s); correct it, or set `format` if the file is of another kind",
                    XML_ErrorString(code));
}

void xml_read(Input *input, XmlHandler handler) {
  XmlReader reader = {.input = input,
                      .handler = handler,
                      .parser = arena_register_cleanup(input->arena, XML_ParserCreate(nullptr), free_parser)};
  reader.element.text = reader.text;
  XML_SetUserData(reader.parser, &reader);
  XML_SetElementHandler(reader.parser, on_start, on_end);
  XML_SetCharacterDataHandler(reader.parser, on_text);
  XML_SetStartDoctypeDeclHandler(reader.parser, on_doctype);
  XML_SetEntityDeclHandler(reader.parser, on_entity);
  for (bool has_bytes = true; has_bytes;) {
    has_bytes = input_read_chunk(input);
    reader.token_bytes += input->length;
    if (XML_Parse(reader.parser, input->text, input->length, !has_bytes) != XML_STATUS_OK)
      raise_syntax_error(&reader, !has_bytes);
    if (reader.token_bytes > MAX_TOKEN_BYTES)
      raise_input_error(get_location(&reader), "a tag or text is longer than the limit of %d MB; shorten it",
                        MAX_TOKEN_MB);
  }
}
