"""Edit selection outside English, through the commands. The sentences are model-written."""

import json
import random
import re

import pytest

from tests import tiny

# Each [wrong|right] marks an error.
GERMAN = """\
Wir fahren mit [der|dem] Zug nach [münchen|München] .
Ich weiß [|,] dass du morgen [kommt|kommst] .
Die Kinder [spielt|spielen] gern auf [die|der] Straße .
Sie hat [ein|einen] Brief an ihren [Grossvater|Großvater] geschrieben .
Gestern [habe|bin] ich früh nach Hause [gegeht|gegangen] .
Er wartet [für|auf] den Bus , weil es [regnen|regnet] .
Das [buch|Buch] liegt unter [den|dem] Tisch .
Meine Schwester möchte [zu |]Ärztin [wird|werden] .
Nach [das|dem] Essen trinken wir [ein|eine] Tasse Tee .
Kannst du [mich|mir] bei den Hausaufgaben [hilfst|helfen] ?"""
UKRAINIAN = """\
Ми живемо у [Київ|Києві] вже п'ять [роки|років] .
Я знаю [|,] що ти [прийде|прийдеш] завтра .
Діти [грається|граються] у великому [парк|парку] .
Вона написала [довга|довгого] листа своїй [бабуся|бабусі] .
Учора [ішла|ішов] дощ , тому ми [залишився|залишилися] вдома .
Він п'є каву з [молоко|молоком] щоранку [,|] перед роботою .
На столі [лежать|лежить] [цікавий|цікава] книжка .
Мій брат хоче стати [лікар|лікарем] у [львові|Львові] .
Дякую [тебе|тобі] за [допомога|допомогу] .
Студенти [приймають|беруть] участь у [концерт|концерті] ."""


def written(marked, chance, draw):
    """The sentence with each error corrected by this chance."""
    text = re.sub(r"\[(.*?)\|(.*?)\]", lambda found: found[1 + (draw.random() < chance)], marked)
    return " ".join(text.split())


@pytest.mark.parametrize("has_network", [False, True], ids=["consensus", "verifier"])
@pytest.mark.parametrize(
    ("language", "marked"), [("de", GERMAN), ("uk", UKRAINIAN)], ids=["de", "uk"]
)
def test_it_corrects_more_than_the_top_beam(
    cli, tmp_path, monkeypatch, language, marked, has_network
):
    def run(command):
        outcome = cli(*command.split())
        assert outcome.status == 0, outcome

    monkeypatch.chdir(tmp_path)
    draw, sentences = random.Random(0), marked.splitlines() * 6
    references = [written(each, 1, draw) for each in sentences]
    (tmp_path / "ref.txt").write_text("\n".join(references), encoding="utf-8")
    for split in "dev", "test":
        lists = [
            {
                "source": written(each, 0, draw),
                "candidates": [{"text": written(each, 0.65, draw)} for _ in range(5)],
            }
            for each in sentences
        ]
        (tmp_path / "lists.jsonl").write_text("\n".join(map(json.dumps, lists)))
        run(f"import lists.jsonl --format jsonl --out {split}.parquet")
    run(f"label dev.parquet --ref ref.txt --language {language} --out labelled.parquet")
    scorer = ""
    if has_network:
        settings = f"--set model={tiny.model('bert')} --set training.max_updates=3"
        run(f"train verifier --train labelled.parquet {settings} --language {language} --out model")
        scorer = "--scorer verifier=model"
    run(f"tune labelled.parquet {scorer} --metric m2 --language {language} --out system")
    run("rerank test.parquet --system system --out out.txt --explain why.jsonl")

    def exact(texts):
        return sum(text == right for text, right in zip(texts, references, strict=True))

    corrected = (tmp_path / "out.txt").read_text(encoding="utf-8").splitlines()
    assert exact(corrected) > exact(each["candidates"][0]["text"] for each in lists) + 20
    reasons = list(map(json.loads, (tmp_path / "why.jsonl").read_bytes().splitlines()))
    assert all(":" not in each["type"] and 0 <= each["probability"] <= 1 for each in reasons)
    manifest = json.loads((tmp_path / "system" / "system.json").read_bytes())
    assert f"language:{language}" in manifest["signature"]
