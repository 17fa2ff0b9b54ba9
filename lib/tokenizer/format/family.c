#include "lib/tokenizer/format/family.h"

#define BERT_TOKENS                                                                                                    \
    { [ROLE_UNK] = "[UNK]", "[SEP]", "[PAD]", "[CLS]", "[MASK]" }
#define ROBERTA_TOKENS                                                                                                 \
    { "<s>", "</s>", "<unk>", "</s>", "<pad>", "<s>", "<mask>" }
#define END_OF_TEXT "<|endoftext|>"

/* Tokens are in the order of `enum token_role`: bos, eos, unk, sep, pad, cls, mask. */
static const struct family FAMILIES[] = {
    {"Bert Electra ConvBert MobileBert SqueezeBert",
     "bert electra convbert mobilebert squeezebert megatron-bert ernie nomic_bert", BERT_TOKENS, RECIPE_BERT,
     .takes_token_types = true},
    {"DistilBert", "distilbert", BERT_TOKENS, RECIPE_BERT},
    {"MPNet", "mpnet", {"<s>", "</s>", "[UNK]", "</s>", "<pad>", "<s>", "<mask>"}, RECIPE_MPNET},
    {"GPT2", "gpt2 gpt_neo gptj opt phi starcoder2", {END_OF_TEXT, END_OF_TEXT, END_OF_TEXT}, RECIPE_GPT2},
    {"Roberta Bart Longformer LED", "roberta bart longformer led data2vec-text", ROBERTA_TOKENS, RECIPE_ROBERTA},
    {"XLMRoberta", "xlm-roberta xmod", ROBERTA_TOKENS, RECIPE_XLM_ROBERTA},
    {"Camembert", "camembert", ROBERTA_TOKENS},
    {"Albert", "albert", {"[CLS]", "[SEP]", "<unk>", "[SEP]", "<pad>", "[CLS]", "[MASK]"}, .takes_token_types = true},
    {"Deberta DebertaV2",
     "deberta deberta-v2",
     {"[CLS]", "[SEP]", "[UNK]", "[SEP]", "[PAD]", "[CLS]", "[MASK]"},
     .takes_token_types = true},
    {"XLNet",
     "xlnet",
     {"<s>", "</s>", "<unk>", "<sep>", "<pad>", "<cls>", "<mask>"},
     .takes_token_types = true,
     .pads_left = true,
     .pad_type_id = 3},
    {"T5", "t5 mt5", {NULL, "</s>", "<unk>", NULL, "<pad>"}, RECIPE_T5},
    {"Whisper", "whisper", {END_OF_TEXT, END_OF_TEXT, END_OF_TEXT}, RECIPE_WHISPER},
    {"Llama CodeLlama", "", {"<s>", "</s>", "<unk>"}, .pads_left = true},
    {"Gemma",
     "gemma gemma2 gemma3 gemma3_text",
     {"<bos>", "<eos>", "<unk>", NULL, "<pad>", NULL, "<mask>"},
     .pads_left = true},
    {"Qwen2", "qwen2 qwen3", {NULL, END_OF_TEXT, END_OF_TEXT, NULL, END_OF_TEXT}},

    /* The last row: tokenizers that exist only in Python. */
    {"Bartpho BertGeneration BertJapanese Bertweet BioGpt BlenderbotSmall Canine Clvp Cpm CpmAnt CTRL Dia Esm "
     "FastSpeech2Conformer Flaubert FSMT GPTNeoXJapanese GPTSw3 M2M100 Marian Mgpstr MyT5 Perceiver Phobert PLBart "
     "ProphetNet RoCBert Speech2Text SpeechT5 Tapas Vits Wav2Vec2CTC Wav2Vec2PhonemeCTC XLM",
     "bert-generation biogpt blenderbot-small canine ctrl esm flaubert fsmt m2m_100 marian prophetnet roc_bert "
     "speech_to_text speecht5 tapas vits wav2vec2 xlm"},
};

static bool lists(const char *names, struct span name) {
    for (size_t size; *names; names += size + (names[size] == ' ')) {
        size = strcspn(names, " ");
        if (span_equal((struct span){names, size}, name))
            return true;
    }
    return false;
}

static struct span without_suffix(struct span text, struct span suffix) {
    return span_ends_with(text, suffix) ? span_slice(text, 0, text.size - suffix.size) : text;
}

const struct family *family_of_class(struct span tokenizer_class) {
    struct span name = without_suffix(without_suffix(tokenizer_class, SPAN("Fast")), SPAN("Tokenizer"));
    for (size_t i = 0; i < COUNT_OF(FAMILIES); i++)
        if (lists(FAMILIES[i].classes, name))
            return &FAMILIES[i];
    return NULL;
}

const struct family *family_of_model_type(struct span model_type) {
    for (size_t i = 0; i < COUNT_OF(FAMILIES); i++)
        if (lists(FAMILIES[i].model_types, model_type))
            return &FAMILIES[i];
    return NULL;
}

bool family_is_python_only(const struct family *family) {
    return family == &FAMILIES[COUNT_OF(FAMILIES) - 1];
}
