/* The regular expressions that have a scanner, as their models spell them. */
#pragma once

#define GPT2_PATTERN "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|\\s+(?!\\S)|\\s+"

#define R50K_PATTERN "'(?:[sdmt]|ll|ve|re)| ?\\p{L}++| ?\\p{N}++| ?[^\\s\\p{L}\\p{N}]++|\\s++$|\\s+(?!\\S)|\\s"

#define CL100K_PATTERN                                                                                                 \
    "'(?i:[sdmt]|ll|ve|re)|[^\\r\\n\\p{L}\\p{N}]?+\\p{L}++|\\p{N}{1,3}+| ?[^\\s\\p{L}\\p{N}]++[\\r\\n]*+|\\s++$|"      \
    "\\s*[\\r\\n]|\\s+(?!\\S)|\\s"

#define ANY_CASE_CONTRACTION "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
#define LINES_OR_SPACES "\\s*[\\r\\n]+|\\s+(?!\\S)|\\s+"
#define BEFORE_LETTERS "[^\\r\\n\\p{L}\\p{N}]?"
#define SYMBOLS " ?[^\\s\\p{L}\\p{N}]+"

#define LLAMA3_PATTERN                                                                                                 \
    ANY_CASE_CONTRACTION "|" BEFORE_LETTERS "\\p{L}+|\\p{N}{1,3}|" SYMBOLS "[\\r\\n]*|" LINES_OR_SPACES
#define QWEN_PATTERN ANY_CASE_CONTRACTION "|" BEFORE_LETTERS "\\p{L}+|\\p{N}|" SYMBOLS "[\\r\\n]*|" LINES_OR_SPACES

#define NOT_LOWER "[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}]"
#define NOT_UPPER "[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}]"
#define O200K_PATTERN                                                                                                  \
    BEFORE_LETTERS NOT_LOWER "*" NOT_UPPER "+" ANY_CASE_CONTRACTION "?|" BEFORE_LETTERS NOT_LOWER "+" NOT_UPPER        \
                             "*" ANY_CASE_CONTRACTION "?|\\p{N}{1,3}|" SYMBOLS "[\\r\\n/]*|" LINES_OR_SPACES
