#include "isa/support/json.h"

#include "isa/support/text.h"

json_t *json_of_file(const char *name, struct bytes contents, struct error *error)
{
    return json_of_file_with(JSON_REJECT_DUPLICATES, name, contents, error);
}

json_t *json_of_file_with(size_t flags, const char *name, struct bytes contents,
                          struct error *error)
{
    struct line_reader reader;
    if (!line_reader_open_file(&reader, name, contents, error))
        return NULL;
    json_error_t problem;
    json_t *json = json_loadb(reader.rest.data, reader.rest.size, flags, &problem);
    if (!json && text_trim(reader.rest).size == 0)
        error_set(error, "%s is empty", name);
    else if (!json)
        error_set(error, "%s:%d: not JSON: %s", name, problem.line, problem.text);
    return json;
}
