"""Finding the files that a step's command names, since a recipe runs from any directory."""

import os
import re

RECIPE = "VOXFUSE_RECIPE"  # The folder of the recipe's path.sh.


def locate(word: str) -> str:
    """The word, with the recipe's folder in front of a relative path that is the recipe's.

    A script in local/, utils/ or steps/ is the recipe's. Any other relative path starts from the working
    directory, unless only the recipe has it.
    """
    file = re.split("[=:]", word)[-1]
    in_recipe = os.path.join(os.environ.get(RECIPE, ""), file)
    if os.sep not in file or not os.path.isfile(in_recipe):
        return word
    if os.path.exists(file) and not file.startswith(("local/", "utils/", "steps/")):
        return word
    return word.removesuffix(file) + in_recipe
