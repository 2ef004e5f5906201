#pragma once

__attribute__((always_inline)) static inline long burn(int steps) {
    unsigned long value = (unsigned long)steps | 1;
    for (int i = 0; i < steps; i++) {
        value ^= value << 13;
        value ^= value >> 7;
    }
    return (long)value;
}
