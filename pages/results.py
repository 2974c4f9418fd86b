"""How good is it, where does it fail, and what should I do next?"""

import streamlit as st

from pages.widgets import text
from pages.widgets.chart import chart, learning_curves
from pages.widgets.mistakes import answers_card, confusion_explorer
from pages.widgets.models import scores_of
from pages.widgets.published import beside_the_tutorial
from pages.widgets.reading import before_and_after_card, reading_card, remarks_on
from pages.widgets.run_controls import offer_retraining, pick_scored_run
from pages.widgets.suspects import suspects_card
from vision_core.analysis.scores import Scores
from vision_core.data.names import counted
from vision_core.figures.classes import class_accuracy, class_order
from vision_core.figures.curves import Along, learning_curve
from vision_core.runs.records import Progress
from vision_core.runs.summary import settings_in_words


def headline(scores: Scores, seconds: float, *, with_mistake: bool, unseen: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        with st.container(width="content", key="accuracy"):
            text.say("{}", f"{scores.accuracy:.1%}", look="figure")
        with st.container(gap="xxsmall"):
            sentence = "It named <b>{} of {}</b> test pictures correctly."
            sentence += " It had seen none of them before." * unseen
            text.say(sentence, f"{scores.right:,}", f"{scores.count:,}", look="lead")
            if with_mistake and (mistake := scores.commonest_mistake) and scores.confusion[mistake] > 1:
                label, guess = (scores.classes[index] for index in mistake)
                times = counted(scores.confusion[mistake], "time")
                text.say("Its commonest mistake: it took <b>{}</b> for <b>{}</b>, {}.", label, guess, times)
    low, high = scores.interval
    grid = st.grid(3, min_column_width=190)
    grid.metric("Likely range (95%)", f"{low:.1%} – {high:.1%}", help=text.GLOSSARY["interval"])
    grid.metric("Guessing would score", f"{scores.baseline:.1%}", help=text.GLOSSARY["baseline"])
    grid.metric("Time taken", f"{seconds:.1f} s" if seconds < 60 else text.duration(seconds))


def class_table(scores: Scores) -> None:
    columns = {"Accuracy": "recall", "Precision": "precision", "F1": "f1"}
    st.dataframe(
        [
            {"Class": score.name, "Test pictures": score.pictures}
            | dict(zip(columns, (score.accuracy, score.precision, score.f1), strict=True))
            for score in scores.per_class
        ],
        column_config={
            title: st.column_config.NumberColumn(format="percent", help=text.GLOSSARY[term])
            for title, term in columns.items()
        },
        placeholder="no score",
        alt="Accuracy, precision and F1 of each class",
    )


@st.fragment
def how_it_learned(progress: Progress, chosen_step: int, *, ended_early: bool) -> None:
    st.header("How it learned", anchor=False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.markdown(
            "The star marks the model that was kept and tested: the one with the lowest validation loss."
            + (" The run ended early, because that loss had stopped falling." if ended_early else ""),
            width="stretch",
        )
        hint = f"**Epoch:** {text.GLOSSARY['epoch']}\n\n**Step:** {text.GLOSSARY['step']}"
        unit = st.segmented_control("Count in", ["Epochs", "Steps"], default="Epochs", required=True, help=hint)
    along: Along = "step" if unit == "Steps" else "epoch"
    learning_curves(lambda measure: learning_curve(progress, measure, chosen_step, along), key="curve", along=along)


run, record = pick_scored_run("Results", with_menu=True)
assert record.plan
outcome, scores, dataset, progress = run.outcome(), scores_of(run), run.dataset(), run.scored_progress()
remarks = remarks_on(run)

offer_retraining(run, record, dataset)
if unused := len(dataset.unused):
    used = len(dataset.indices("train"))
    text.notice(f"This run learned from {used:,} of the {used + unused:,} training pictures.")
with st.container(border=True):
    with_mistake = all(remark.kind not in ("pair", "one class") for remark in remarks)
    headline(scores, outcome.seconds, with_mistake=with_mistake, unseen=not record.plan.loaded_from)
beside_the_tutorial(record, dataset, scores)
before_and_after_card(run)
reading_card(run, remarks)
confusion_explorer(run, scores, dataset)

with st.card("Accuracy of each class", caption=class_order(scores), help=text.GLOSSARY["recall"]):
    chart(class_accuracy(scores), key="class-accuracy", alt="Test accuracy of each class, weakest first")
    if (details := st.expander("Precision and F1", key="precision", on_change="rerun")).open:
        with details:
            class_table(scores)

answers_card(run, scores, dataset)
suspects_card(run)

if progress.checks and progress.checks[-1].step:  # loaded weights have no curve until they are trained further
    early = record.status == "finished" and record.plan.ended_early(progress.checks)
    how_it_learned(progress, outcome.step, ended_early=early)
if (details := st.expander("How it was trained", key="plan", on_change="rerun")).open:
    with details:
        rows = settings_in_words(run)
        st.table({"Setting": list(rows), "Value": list(rows.values())}, border="horizontal")
