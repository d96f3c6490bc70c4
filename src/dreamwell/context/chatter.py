"""Telling words that are about something from words that only steer a conversation."""

from functools import cache

from dreamwell.text.terms import Token, language_of, query_words, tokenise

# Assent, thanks, and the verbs and nouns of any request to an assistant. They match memories in
# every project and say nothing of which one is wanted.
_ENGLISH = """ok okay k yes yeah yep yup no nope not sure right fine good great nice cool perfect
    awesome excellent thanks thank thx please sorry hi hello hey bye morning lol hmm oh ah well wow
    alright go going ahead continue proceed keep carry next now done stop wait hold try retry redo
    undo revert look looks sound sounds seem seems work works worked working fix test error bug fail
    broken wrong issue problem run rerun check make let get got give show tell say see think know
    want need like use add change update remove write explain help start finish thing things stuff
    something anything everything nothing one first second last rest step way time back still up out
    off over same else instead actually really much lot bit little better quick quickly maybe never
    mind sense mean understand understood exactly correct agree lgtm job code file line happen shall
    don't doesn't didn't isn't can't won't wasn't aren't welcome ready later today"""
_RUSSIAN = """да нет ок окей ага хорошо ладно отлично супер спасибо пожалуйста привет пока давай
    давайте продолжай продолжи продолжить дальше далее готово стоп подожди понятно понял ясно верно
    попробуй снова ещё еще раз исправь почини тест ошибка запусти проверь сделай покажи объясни
    работает теперь сейчас большое выглядит отмени код файл всё сегодня потом"""
# Korean words change their endings, so these are beginnings; those of one syllable are whole words.
_KOREAN_STEMS = """좋아 좋습 좋네 좋은 고마 고맙 감사 안녕 알겠 알았 계속 진행 다시 다음 그래
    그럼 그거 그것 이거 이것 아니 오케이 해줘 해봐 해주 주세요 부탁 고쳐 수정 테스트 오류 에러 실행
    확인 보여 설명 잠깐 잠시 멈춰 맞아 됐어 완료 이제 지금 코드 파일 취소 오늘 여기 여전히"""
_KOREAN_WORDS = "네 예 응 줘 해 봐 좀 또 왜 잘 안 돼 더"
_UNSPACED = """好 好的 是的 谢谢 继续 请继续 可以 不对 再试一次 はい いいえ ありがとう
    ありがとうございます 続けて 了解 お願いします"""


def telling_terms(text: str) -> set[str]:
    """The search terms of a text, without stop words and chatter."""
    kept = (piece for piece in text.split() if not _is_chatter_piece(piece))
    return _terms(tokenise(" ".join(kept))) - _chatter_terms()


def is_chatter(text: str) -> bool:
    """Such as "ok, go on" or "fix the test"."""
    return not telling_terms(text)


def _terms(tokens: list[Token]) -> set[str]:
    words = [token for token in tokens if token.kind != "symbol"]
    # The first spelling is the one in the script's default language, so any two texts compare.
    return {word.terms[0] for word in query_words(words, language_of(words), ())}


def _is_chatter_piece(piece: str) -> bool:
    if piece.isascii():
        return False
    parts = "".join(c if c.isalnum() else " " for c in piece).split()
    return all(part in _whole_words() or part.startswith(_stems()) for part in parts)


@cache
def _chatter_terms() -> set[str]:
    return _terms(tokenise(_ENGLISH)) | _terms(tokenise(_RUSSIAN))


@cache
def _whole_words() -> set[str]:
    return {*_KOREAN_WORDS.split(), *_UNSPACED.split()}


@cache
def _stems() -> tuple[str, ...]:
    return tuple(_KOREAN_STEMS.split())
