// C++ exceptions that reach Java's frames. testapps.Faults calls one of these.
#include <cstdlib>
#include <exception>
#include <stdexcept>

#include "plugin.h"

namespace acme {
struct parse_error : std::runtime_error {
    using std::runtime_error::runtime_error;
};
} // namespace acme

extern "C" {
plugin throw_standard, throw_number, throw_again, abort_after_catching;
}

void throw_standard(blocker *) {
    throw acme::parse_error("unexpected comma");
}

void throw_number(blocker *) {
    throw 42;
}

void throw_again(blocker *) {
    std::rethrow_exception(std::make_exception_ptr(std::out_of_range("no such key")));
}

void abort_after_catching(blocker *block) {
    try {
        throw_standard(block);
    } catch (const std::exception &) {
        std::abort();
    }
}
