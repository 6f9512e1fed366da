// Streams an XML file to callbacks, which may raise errors. External entities and DTDs are input errors.
#pragma once

#include "sim/scenario/formats/input.h"

typedef struct {
  const char *name;        // without its namespace prefix
  int depth;               // 1 for the root
  const char **attributes; // name and value alternate, then NULL; set in `begin` only
  const char *text;        // since the previous tag, trimmed, and truncated to 255 bytes; set in `end` only
  InputLocation location;
} XmlElement;

typedef struct {
  void (*begin)(void *context, const XmlElement *element);
  void (*end)(void *context, const XmlElement *element); // may be NULL
  void *context;
} XmlHandler;

void xml_read(Input *input, XmlHandler handler);

bool xml_has_name(const XmlElement *element, const char *name);
// Returns NULL if `element` has no attribute `name`.
const char *xml_find_attribute(const XmlElement *element, const char *name);
// Raises an input error if `element` has no attribute `name`.
const char *xml_require_attribute(const XmlElement *element, const char *name);
