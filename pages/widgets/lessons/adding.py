"""Learning to add."""

import streamlit as st

from pages.widgets import text
from pages.widgets.chart import chart
from pages.widgets.lessons import stage
from vision_core.lessons import figures
from vision_core.lessons.adding import EXAMPLES, LARGEST_ASKED, STEPS, Adding, AddingSettings
from vision_core.lessons.rates import rate_in_words
from vision_core.lessons.walkthrough import PHASES, drawing, explain

RATES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0)
SUMS = [f"{a} + {b}" for a, b in EXAMPLES]
LINES = "Thicker is larger; solid blue is positive, and dashed orange negative."


def choose() -> Adding:
    usual = AddingSettings()
    settings = AddingSettings(
        seed=stage.seed(usual.seed, key="adding-seed"),
        rate=stage.slider(
            "Learning rate", RATES, usual.rate, key="adding-rate", help=stage.RATE_HELP, format_func=rate_in_words
        ),
    )
    return Adding(settings=settings)


def charts(result: Adding) -> None:
    with st.card("The network", caption=f"Working out {SUMS[1]}. Each line is a weight.", help=LINES):
        chart(drawing(result.latest, 1), key="network", alt=f"The network's units and weights, working out {SUMS[1]}")
    with st.card("Loss", caption="Lower is better", help=stage.SQUARED_LOSS_HELP):
        chart(figures.loss_by_step(result.losses, STEPS), key="adding-loss", alt="The loss at each step")


def explore(result: Adding) -> None:
    with st.card(
        "One step of training", caption=f"The same five things happened {STEPS} times. These are the numbers."
    ):
        _walk_through(result)
    grid = st.grid(2, min_column_width=320)
    with grid.card("Every seed", caption="The shaded one is yours. Choose another at the top."):
        chart(figures.loss_by_seed(result), key="seeds", alt="The last loss of each seed, and whether it learned")
    with grid.card("Ask it a sum", caption="Try large numbers, too: it has seen only small ones."):
        _ask(result)


def _walk_through(result: Adding) -> None:
    phase = st.segmented_control(
        "Part of the step", PHASES, default=PHASES[0], required=True, key="phase", label_visibility="collapsed"
    )
    with st.container(horizontal=True, gap="medium"):
        # The first step has no old gradients to clear.
        number = st.slider("Step", 1, STEPS, 2, key="adding-step")
        example = SUMS.index(st.segmented_control("Example", SUMS, default=SUMS[1], required=True, key="example"))
    step = result.steps[number - 1]
    explanation = explain(step, phase, example)
    grid = st.grid(2, min_column_width=320, gap="medium")
    with grid.container():
        alt = f"The network at step {number}. Its lines show the {explanation.lines}."
        chart(drawing(step, example, explanation.strengths, height=330), key="walk", alt=alt)
        st.caption(f"The lines show the {explanation.lines}. {LINES}")
    with grid.container(key="explanation"):
        for sentence in explanation.words:
            text.say(sentence)
        rows = len(next(iter(explanation.table.values())))
        st.dataframe(explanation.table, height=210 if rows > len(EXAMPLES) else "auto", alt=f"The numbers: {phase}")
        st.code(explanation.code)


def _ask(result: Adding) -> None:
    with st.container(horizontal=True):
        first = st.number_input("First number", 0, LARGEST_ASKED, 2, key="first")
        second = st.number_input("Second number", 0, LARGEST_ASKED, 3, key="second")
    answer = result.answers[first][second]
    text.say("{}", f"{answer:z.2f}", look="figure")
    seen = "one of its examples" if (first, second) in EXAMPLES else "new to it"
    text.say("{} + {} is {}, so it is off by {}.", first, second, first + second, f"{abs(answer - first - second):.2f}")
    text.say("This sum is {}.", seen)


LESSON = stage.Lesson(
    "Adding",
    "What is a neural network?",
    "A <b>neural network</b> is a chain of small sums with adjustable numbers, called <b>parameters</b>. This one "
    "starts from random ones, and is shown only that 1 + 2 = 3, 3 + 4 = 7 and 4 + 2 = 6.",
    choose,
    charts,
    explore,
)
