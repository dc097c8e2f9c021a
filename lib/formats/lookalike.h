/*
 * A directory of results holds other JSON and XML too. These tell a report in a
 * layout that no format reads, which must not be passed over, from such bystanders.
 */
#pragma once

#include "formats/xml.h"

bool json_looks_like_results(const struct json *root);
bool xml_looks_like_results(const struct xml_element *e);
