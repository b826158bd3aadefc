"""What a notebook needs beside the subject: set-up, figures, sliders, exercises and bugs."""

from helpers.lesson.session import Lesson
from helpers.lesson.widgets import Choice, Slider, Switch

__all__ = ["Choice", "Lesson", "Slider", "Switch"]
