#include "base/scratch_file.h"

#include <fcntl.h>

#include "base/util.h"

const char *scratch_folder(void) {
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/var/tmp";
}

FILE *scratch_file_open(void) {
    int fd = open(scratch_folder(), O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w+");
    if (!file)
        close_variable(&fd);
    return file;
}
