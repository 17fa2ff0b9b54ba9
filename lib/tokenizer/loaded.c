#include "lib/tokenizer/loaded.h"

const char *const TOKEN_ROLE_NAMES[ROLE_COUNT + 1] = {"bos_token", "eos_token", "unk_token",  "sep_token",
                                                      "pad_token", "cls_token", "mask_token", NULL};
