#include "compat/clhsdb/synopses.h"

#include "base/util.h"

static const struct {
    const char *name, *operands;
} SYNOPSES[] = {
    {"assert", "true | false"},
    {"attach", "pid | exec core"},
    {"class", "name"},
    {"classes", ""},
    {"detach", ""},
    {"dis", "address [length]"},
    {"disassemble", "address"},
    {"dumpclass", "{address | name} [directory]"},
    {"dumpcodecache", ""},
    {"dumpheap", "[gz=<1-9>] [filename]"},
    {"echo", "[ true | false ]"},
    {"examine", "{ address[/count] | address,address }"},
    {"field", "[ type [ name fieldtype isStatic offset address ] ]"},
    {"findpc", "address"},
    {"findsym", "name"},
    {"flags", "[ flag | -nd ]"},
    {"g1regiondetails", ""},
    {"help", "[ command ]"},
    {"history", ""},
    {"inspect", "expression"},
    {"intConstant", "[ name [ value ] ]"},
    {"jdis", "address"},
    {"jhisto", ""},
    {"jstack", "[-v] [-l]"},
    {"livenmethods", ""},
    {"longConstant", "[ name [ value ] ]"},
    {"mem", "[-v] { address[/count] | address,address }"},
    {"pmap", ""},
    {"print", "expression"},
    {"printall", ""},
    {"printas", "type expression"},
    {"printmdo", "[ -a | expression ]"},
    {"printstatics", "[ type ]"},
    {"pstack", "[-v] [-l]"},
    {"quit", ""},
    {"reattach", ""},
    {"revptrs", "address"},
    {"scanoops", "start end [ type ]"},
    {"search", "[ heap | perm | rawheap | codecache | threads ] value"},
    {"source", "filename"},
    {"symbol", "address"},
    {"sysprops", ""},
    {"thread", "{ -a | id }"},
    {"threadcontext", "[-v] { -a | id }"},
    {"threads", ""},
    {"type", "[ type [ name super isOop isInteger isUnsigned size ] ]"},
    {"universe", ""},
    {"verbose", "true | false"},
    {"versioncheck", "[ true | false ]"},
    {"vmstructsdump", ""},
    {"whatis", "address"},
    {"where", "{ -a | id }"},
};

const char *clhsdb_operands(const char *command) {
    for (size_t i = 0; i < COUNT_OF(SYNOPSES); i++)
        if (strcmp(SYNOPSES[i].name, command) == 0)
            return SYNOPSES[i].operands;
    return NULL;
}
