"""Model-written sentence pairs that between them reach the rarer rules."""

import random

PAIRS = [
    ("The otter swim across the river .", "The otter swims across the river ."),
    ("She has went to the harbour yesterday .", "She went to the harbour yesterday ."),
    ("My sisters bicycle is more fast than mine .", "My sister 's bicycle is faster than mine ."),
    ("We sat down , the film began .", "We sat down . The film began ."),
    ("Lighthouse keeper enjoys to read .", "The lighthouse keeper enjoys reading ."),
    ("They built a sub - way in down town .", "They built a subway in downtown ."),
    ("I know not where is the station .", "I do not know where the station is ."),
    ("There is many informations in the leaflet .", "There is much information in the leaflet ."),
    ("Let 's go , we are gon na be late !", "Let us go ; we are going to be late !"),
    ("He ca n't has finish it , ai n't it ?", "He can not have finished it , can he ?"),
    ("The bread was been bake by an baker .", "The bread had been baked by a baker ."),
    ("A letter frum The the Harbour Office .", "A letter from The Harbour Office ."),
    ("What did you talked about , who come ?", "What did you talk about , and who came ?"),
    ("A hearing is schedule on the issue today .", "A hearing is scheduled on the issue today ."),
    ("Café İstanbul serve 𝓉ea , y' all 🙂", "Café istanbul serves tea , you all ."),
    ("very very good", "very good"),
    ("a b a b", "b a b a"),
    ("", "Hello ."),
    ("Goodbye .", ""),
    ("", ""),
]


def scrambled(count, seed):
    """Pairs whose sources have had words dropped, doubled, swapped, recased or replaced."""
    rng = random.Random(seed)
    sentences = [text.split() for pair in PAIRS for text in pair if text]
    words = [word for sentence in sentences for word in sentence]
    pairs = []
    for _ in range(count):
        target = rng.choice(sentences) + rng.choice([[], rng.choice(sentences)])
        source = list(target)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(source) + 1)
            old = source[at : at + rng.randint(1, 3)]
            source[at : at + len(old)] = rng.choice(
                [[], old * 2, old[::-1], [w.swapcase() for w in old], rng.choices(words, k=2)]
            )
        pairs.append((" ".join(source), " ".join(target)))
    return pairs


def official(errant, source, target, lev=False, merge="rules", tokenize=False):
    edits = errant.annotate(
        errant.parse(source, tokenize), errant.parse(target, tokenize), lev, merge
    )
    return tuple((e.o_start, e.o_end, " ".join(t.text for t in e.c_toks), e.type) for e in edits)
