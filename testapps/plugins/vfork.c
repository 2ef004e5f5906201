/* A thread in state D, which nothing can stop until its child is killed. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "plugin.h"

plugin wait_in_vfork;

void wait_in_vfork(blocker *block) {
    // NOLINTBEGIN(clang-analyzer-*fork): a child that lingers is the point
    pid_t child = vfork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (;;)
            pause();
    }
    waitpid(child, NULL, 0);
    // NOLINTEND(clang-analyzer-*fork)
    block();
}
