#include "tests/parsers/parser.h"

static bool feed_data_file(struct arena *arena, struct bytes input)
{
    return feed_test_file(arena, "a.data", input, NULL);
}
PARSER(data_file, .feed = feed_data_file, .seed_files = "tests/{ebpf,sbpf}/*/*.data");
