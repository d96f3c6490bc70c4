"""Which of a user's words are standing instructions. The cases are model-written."""

import pytest

from dreamwell.text.instructions import instructions_in

RULES = [
    "no, we use pnpm",
    "Never commit straight to main. Always make a branch and open a PR.",
    "Don't use floats for money. Integer cents everywhere.",
    "From now on write commit messages in the imperative",
    "stop adding comments that just restate the code",
    "Fixtures live in tests/data in this repo",
    "Every migration needs a rollback",
    "Errors are returned, not thrown. That's our convention.",
    "Could you always sort the imports?",
    "Bei uns gehören Secrets in den Vault",
    "У нас логи пишем только через structlog",
    "앞으로는 커밋 전에 항상 테스트를 돌려줘",
    "main에 직접 푸시하지 마",
    "Никогда не коммить в main",
    "Впредь пиши тесты на pytest",
    "以后提交之前都要先运行测试",
    "永远不要直接推送到 main",
    "今後はコミットの前に必ずテストを実行してください",
    "Nunca hagas commit directamente en main",
    "A partir de ahora usa ruff",
    "Committe niemals direkt auf main",
    "Ab jetzt bitte Commit-Nachrichten auf Englisch",
]
NOT_RULES = [
    "I never saw this before",
    "It always crashes on the second run",
    "never mind, I found it",
    "don't worry about the warning",
    "Why do you always use npm?",
    "Don't touch this function yet",
    "Fix the parser so that it never returns None",
    "Add a retry. Don't change the signature.",
    'The README says "never run migrations by hand", is that still so?',
    "Here is their style guide:\n- Always use tabs\n- Never use semicolons",
    "It printed this\n```\nwarning: always pin your dependencies\n```",
    "Exports should keep the column order",
    "Our tests are flaky in this repo",
    "Find the unused imports in this project",
    'Reword this: "Never share your key. Always sign out."',
    "이런 에러는 처음 봐",
    "Я никогда такого не видел",
    "我从来没见过这个错误",
    "こんなエラーは見たことがない",
    "Nunca he visto este error",
    "Das habe ich noch nie gesehen",
]


@pytest.mark.parametrize("turn", RULES)
def test_a_rule_is_the_users_own_words(turn):
    assert [each.text for each in instructions_in(turn)] == [turn]


@pytest.mark.parametrize("turn", NOT_RULES)
def test_remarks_orders_and_pasted_text_are_no_rules(turn):
    assert instructions_in(turn) == []


def test_the_task_around_a_rule_is_left_out():
    [rule] = instructions_in("Add the refund route. And always validate bodies with zod.")
    assert rule.text == "And always validate bodies with zod."


def test_a_list_that_the_user_calls_rules_gives_one_for_each_item():
    found = instructions_in("Some ground rules:\n- tabs, not spaces\n- squash before merging")
    assert [each.text for each in found] == ["tabs, not spaces", "squash before merging"]


@pytest.mark.parametrize(
    ("turn", "quality"),
    [
        ("Never add emoji, in any project", "everywhere"),
        ("For now don't touch the payments module", "for_a_while"),
        ("Don't ever do that again", "needs_context"),
        ("You can commit to main now", "only_permits"),
    ],
)
def test_how_far_it_holds(turn, quality):
    [found] = instructions_in(turn)
    assert [name for name, value in found._asdict().items() if value is True] == [quality]
