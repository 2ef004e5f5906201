// One C++ frame that holds two inlined calls.
#include "plugin.h"

namespace shop {

struct Till {
    blocker *block;

    [[gnu::always_inline]] void ring(int times) const {
        for (int i = 0; i < times; i++)
            block();
    }
};

template <typename T> [[gnu::always_inline]] inline void pay(const T &till) {
    till.ring(2);
}

[[gnu::visibility("hidden")]] void checkout(blocker *block) {
    pay(Till{block});
}

} // namespace shop

extern "C" void inlining_entry(blocker *block) {
    shop::checkout(block);
}
