/* A child process and its three pipes, none of which ever blocks the runner. */
#pragma once

#include "isa/support/buffer.h"
#include "plugins/sdk/descendants.h"
#include "runner/process/manifest.h"

#include <poll.h>
#include <sys/types.h>

enum child_descriptor {
    CHILD_STDIN,
    CHILD_STDOUT,
    CHILD_STDERR,
    CHILD_EXIT, /* a pidfd, since a grandchild can hold the pipes open */
    CHILD_DESCRIPTORS,
};

/* A zeroed `struct child` is not running. */
struct child {
    pid_t pid;
    int descriptors[CHILD_DESCRIPTORS];
    bool leads_group;
    struct lifeline lifeline;
    struct memory_watch memory; /* its limit may be set before a start, and lasts */
    bool closes_stdin_when_sent;
    bool has_exited;
    int wait_status; /* after child_stop() */
    struct buffer to_send;
    struct buffer received;
    struct buffer stderr_tail;
};

/* Runs the plugin with `before` and `after`, either of which may be NULL, around its options. */
bool child_start(struct child *child, const struct plugin_command *command, const char *before,
                 const char *after, struct error *error);

/* Sends as much of `to_send` as the pipe takes. */
void child_send(struct child *child);

void child_watch(const struct child *child, struct pollfd watched[CHILD_DESCRIPTORS]);
/* Moves what poll() found ready, and kills a child that holds too much memory. Once `has_exited`,
 * all that the child wrote has been read. */
void child_attend(struct child *child, const struct pollfd ready[CHILD_DESCRIPTORS]);

/* Closes its stdin, and gives it `milliseconds` to exit. */
void child_dismiss(struct child *child, int milliseconds);
/* Kills it and its process group. What it wrote stays until the next start. */
void child_stop(struct child *child);
/* describe_death(), for a child that has been stopped. */
void child_describe_death(struct buffer *out, const struct child *child, struct text output);
void child_free(struct child *child);
