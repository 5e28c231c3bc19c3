/* Compiles a text file into the binary, as a string. The Makefile must name the file as a prerequisite. */
#ifndef RIFFLE_BASE_EMBED_H
#define RIFFLE_BASE_EMBED_H

#define RIFFLE_EMBED(name, path)                                                                      \
    __asm__(".pushsection .rodata\n.global " #name "\n.hidden " #name "\n" #name ":\n.incbin \"" path \
            "\"\n.byte 0\n.popsection");                                                              \
    extern const char name[]

#endif
