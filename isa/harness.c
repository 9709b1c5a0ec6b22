#include "isa/harness.h"

uint32_t harness_groups_named(const struct harness *harness, struct text name)
{
    for (size_t i = 0; i < harness->group_count; i++) {
        const struct group *group = &harness->groups[i];
        struct text suffix = name;
        if (!text_take_prefix(&suffix, group->name))
            continue;
        if (suffix.size == 0)
            return 1U << i | group->includes;
        if (group->includes && text_equals(suffix, "_only"))
            return 1U << i;
    }
    return 0;
}

void harness_write_groups(struct buffer *out, const struct harness *harness, uint32_t groups)
{
    const char *separator = "";
    for (size_t i = 0; i < harness->group_count; i++) {
        if (groups & 1U << i) {
            buffer_printf(out, "%s%s", separator, harness->groups[i].name);
            separator = ", ";
        }
    }
}
