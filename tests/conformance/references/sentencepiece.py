"""The sentencepiece library as the reference."""

from itertools import accumulate

from sentencepiece import SentencePieceProcessor, sentencepiece_model_pb2

from .assembled import Assembled

SPACE_BYTES = ["<0xE2>", "<0x96>", "<0x81>"]
TOKENSETS = {"loc": [f"<loc{i:04}>" for i in range(1024)], "seg": [f"<seg{i:03}>" for i in range(128)]}


class SentencePiece(Assembled):
    def __init__(self, path, tokensets=()):
        model = sentencepiece_model_pb2.ModelProto.FromString(path.read_bytes())
        add_user_defined(model, sorted(piece for name in tokensets for piece in TOKENSETS[name]))
        self.processor = SentencePieceProcessor(model_proto=model.SerializeToString())
        self.vocabulary = [entry.piece for entry in model.pieces]
        self.id_count = len(self.vocabulary)
        controls = {entry.piece: id_ for id_, entry in enumerate(model.pieces) if entry.type == entry.CONTROL}
        pad_id = next((id_ for id_ in (self.processor.pad_id(), self.processor.eos_id()) if id_ >= 0), 0)
        super().__init__(controls, pad_id=pad_id)
        self.typed_tokens += [entry.piece for entry in model.pieces if entry.type not in (entry.NORMAL, entry.CONTROL)]

    def token(self, id_):
        return self.vocabulary[id_]

    def tokenize(self, text):
        """The library has no words. One starts at each piece that starts with a space."""
        result = self.processor.encode(text, return_type="offset_mapping")
        pieces = result["pieces"]
        opens = (piece[0] == "▁" or pieces[at : at + 3] == SPACE_BYTES for at, piece in enumerate(pieces) if at)
        return result["ids"], result["offsets"], list(accumulate(opens, initial=0)) if pieces else []

    def pieces(self, text, ids):
        return self.processor.encode(text, return_type=str)

    def decode_known(self, ids, skip_special_tokens):
        return self.processor.decode(ids)


def add_user_defined(model, pieces):
    """As big_vision adds its tokensets: a piece that exists keeps its id."""
    existing = {entry.piece: entry for entry in model.pieces}
    for piece in pieces:
        entry = existing.get(piece) or model.pieces.add(piece=piece)
        entry.type, entry.score = entry.USER_DEFINED, 0
