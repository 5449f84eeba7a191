// Embeds the runtime's bitcode for each target, between the symbols that Library.cpp declares.
#define EMBED(name, file)                                                                                              \
  __asm__(".section .rodata\n.balign 16\n.globl " name "\n.globl " name "End\n.hidden " name "\n.hidden " name         \
          "End\n" name ":\n.incbin \"" file "\"\n" name "End:\n.text")

EMBED("shaleX86Runtime", "runtime-x86_64.bc");
EMBED("shaleArmRuntime", "runtime-aarch64.bc");
