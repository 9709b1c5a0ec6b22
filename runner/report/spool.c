#include "runner/report/spool.h"

#include "plugins/sdk/io.h"

#include <fcntl.h>
#include <unistd.h>

#define LARGEST_IN_MEMORY (256 * KIB)

/* What the disk does not take stays in memory. */
void spool_settle(struct spool *spool)
{
    if (spool->text.size < LARGEST_IN_MEMORY || spool->is_stuck)
        return;
    spool->file = spool->file ? spool->file : tmpfile();
    spool->is_stuck = !spool->file || fcntl(fileno(spool->file), F_SETFD, FD_CLOEXEC) != 0 ||
                      io_write(fileno(spool->file), &spool->text) == IO_CLOSED;
}

bool spool_pour(struct spool *spool, FILE *out)
{
    char piece[64 * KIB];
    ssize_t size = 0;
    for (off_t at = 0;
         spool->file && (size = pread(fileno(spool->file), piece, sizeof piece, at)) > 0;
         at += size)
        fwrite(piece, 1, size, out);
    fwrite(buffer_text(&spool->text).data, 1, spool->text.size, out);
    return size == 0;
}

void spool_free(struct spool *spool)
{
    if (spool->file)
        fclose(spool->file);
    buffer_free(&spool->text);
    *spool = (struct spool){0};
}
