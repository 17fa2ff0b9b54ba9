"""Seeded text made of the things that tokenizers get wrong."""

import string

SPACES = [*" \t\n\r\x0b\x0c\x85\xa0\u1680\u2003\u2009\u2028\u2029\u202f\u205f\u3000", "\r\n", "  ", "\n\n", " \n "]
INVISIBLES = "\0\x01\x08\x1b\x1c\x1f\x7f\x8f\x9f\xad\u061c\u180e\u200b\u200c\u200d\u200e\u2060\ufeff\ufffd\ue000\u0378"
MARKS = (
    "\u0300\u0301\u0302\u0308\u0323\u0327\u0334\u0345\u05b0\u07fd\u093c\u094d\u0e31\u1734\u1dfa\u20e3\u3099\uff9e\ufe0f"
)
EMOJI = [
    "🦩",
    "😀",
    "👍🏽",
    "👩\u200d👩\u200d👧",
    "🇩🇪",
    "🇩",
    "1\ufe0f\u20e3",
    "☃\ufe0f",
    "🏴\U000e0067\U000e007f",
    "🫩",
]
RESHAPED = [
    *"İıſßẞΣςǅǆÅÅΩKﬁﬃ™½²①…ａＡ１．ｶ㈱㍿ﷺ\u32ff\u0344\u0958\u1e9b\u2126\U0001d400\U0002f800한が¨´",
    *("e\u0323\u0302", "\uff41\u0301", "\uff76\uff9e", "\u1112\u1161\u11ab", "\u1100\u1161", "ΟΔΟΣ", "Škoda"),
]
LETTERS = [
    *"aezAZéяЯ中文のカー\u0e01אع\u0915\U00020000\U0002b820\U0002b920ªʰ",
    "the",
    "The",
    "ing",
    "HTTPServer",
    "naïve",
]
NUMBERS = [*"0179٣५Ⅳ〇", "12", "123", "1234567", "3.14", "1,000", "0x1F"]
SYMBOLS = [*string.punctuation, *"€£§¿«»—’“。、「\u2e43\u166d▁Ġ", "...", "##", "</w>", "://", "->", "<0x41>", "▁▁"]
CONTRACTIONS = ["'s", "'t", "'re", "'ve", "'m", "'ll", "'d", "'S", "'RE", "'Ll", "'ſ", "’s", "n't", "''s", " 's"]
TYPED_TOKENS = ["<s>", "</s>", "<unk>", "<pad>", "<mask>", "[SEP]", "[UNK]", "[MASK]", "<|endoftext|>"]
POOLS = (SPACES, INVISIBLES, MARKS, EMOJI, RESHAPED, LETTERS, NUMBERS, SYMBOLS, CONTRACTIONS, [" "])
FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
# Around the vector width, WordPiece's word limit and the longest words that caches keep.
RUN_LENGTHS = (2, 3, 4, 7, 15, 16, 17, 31, 33, 63, 64, 65, 100, 101, 129, 257)


class HardText:
    def __init__(self, random, sentences, typed_tokens=()):
        self.random = random
        self.sentences = sentences
        self.typed_tokens = typed_tokens or TYPED_TOKENS

    def text(self, sizes=(0, 1, 2, 3, 5, 8, 13, 21, 40)):
        """Each text draws on a few kinds of fragment, so that they meet often."""
        kinds = [self.atom, self.atom, self.prose, self.prose, self.run, self.typed_token, self.any_character]
        kinds = [*self.random.sample(kinds, self.random.randint(1, 4)), self.atom]
        self.pools = self.random.sample(POOLS, self.random.randint(2, len(POOLS)))
        return "".join(self.random.choice(kinds)() for _ in range(self.random.choice(sizes)))

    def texts(self, count):
        return [self.text() for _ in range(count)]

    def words(self):
        return [self.text((0, 1, 1, 1, 1, 2, 3)) for _ in range(self.random.choice((0, 1, 2, 4, 8, 16)))]

    def atom(self):
        return self.random.choice(self.random.choice(self.pools))

    def prose(self):
        sentence = self.random.choice(self.sentences)
        start = self.random.randrange(len(sentence) + 1)
        return sentence[start : start + self.random.choice((3, 8, 20, 70))]

    def run(self):
        return self.atom() * self.random.choice(RUN_LENGTHS[: self.random.choice((4, 8, None))])

    def typed_token(self):
        token = self.random.choice(self.random.choice((self.typed_tokens[:8], self.typed_tokens, TYPED_TOKENS)))
        disguises = (token.upper(), token.lower(), token.translate(FULL_WIDTH), token[:-1], f" {token} ", f"  {token}")
        return self.random.choice(disguises) if self.random.random() < 0.4 else token

    def any_character(self):
        code = self.random.randrange(self.random.choice((0x80, 0x800, 0x3400, 0x10000, 0x20000, 0x10FFF0)))
        return "?" if 0xD800 <= code < 0xE000 else chr(code)
