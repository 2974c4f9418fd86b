"""fastai's usual recipe on a folder with train and test parts, scored on the test part."""

import json
import sys

from fastai.vision.all import ImageDataLoaders, Resize, accuracy, set_seed, vision_learner

if __name__ == "__main__":
    set_seed(0)
    loaders = ImageDataLoaders.from_folder(sys.argv[1], train="train", valid="test", item_tfms=Resize(224))
    learner = vision_learner(loaders, "resnet18.tv_in1k", metrics=accuracy)
    with learner.no_bar(), learner.no_logging():
        learner.fine_tune(3)
    print(json.dumps({"test_accuracy": learner.recorder.values[-1][-1]}))
