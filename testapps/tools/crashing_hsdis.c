/* A disassembler that faults. A JVM runs it in the compiler thread, for a method that it prints. */
void *decode_instructions_virtual(void);

void *decode_instructions_virtual(void) {
    return *(void *volatile *)0xdead0;
}
