"""The `flowlab` command. Each subcommand imports what it needs, so that none pays for another."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from flowlab.messages import LANGUAGE_VARIABLE, LANGUAGES, fail, get_language, problem_of, say, set_language
from flowlab.messages.console import print_any_text

DEFAULT_FOLDER = "~/flowlab-course"


def main(arguments: Sequence[str] | None = None) -> int:
    print_any_text()
    parser = _parser()
    options, others = parser.parse_known_args(arguments)
    if others and options.command is not _lab:
        parser.error(say("cli.unknown_arguments", arguments=" ".join(others)))
    options.others = others
    if options.language:
        set_language(options.language)
        os.environ[LANGUAGE_VARIABLE] = options.language  # Kernels and workers inherit it.
    try:
        options.command(options)
    except (OSError, ValueError) as error:
        if isinstance(error, ValueError) and not problem_of(error):
            raise
        print(f"flowlab: {error}", file=sys.stderr)
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="flowlab", description=say("cli.about"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, command: Callable[[argparse.Namespace], None], about: str) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        subparser.add_argument("--language", choices=LANGUAGES, help=say("cli.language"))
        subparser.set_defaults(command=command)
        return subparser

    lab = add("lab", _lab, say("cli.lab"))
    lab.usage = "%(prog)s [FOLDER] [--language {en,ko}] [JupyterLab flags]"
    lab.epilog = "FOLDER: " + say("cli.folder", default=DEFAULT_FOLDER)

    run = add("run", _run, say("compat.run"))
    run.add_argument("--api", choices=("1", "2"), default="1", help=say("compat.api_help"))
    run.add_argument("--html", type=Path, metavar="FILE", help=say("compat.html_help"))
    run.add_argument("words", nargs=argparse.PARSER, metavar="SCRIPT [ARGS]", help=say("compat.script_help"))

    copy = add("copy", _copy, say("cli.copy"))
    copy.add_argument("folder", nargs="?", metavar="FOLDER", help=say("cli.folder", default=DEFAULT_FOLDER))

    fresh = add("fresh", _fresh, say("cli.fresh"))
    fresh.add_argument("lesson", metavar="LESSON", help=say("cli.lesson"))
    fresh.add_argument("folder", nargs="?", metavar="FOLDER", help=say("cli.folder", default=DEFAULT_FOLDER))

    export = add("export", _export, say("cli.export"))
    export.add_argument("folder", type=Path, metavar="FOLDER", help=say("cli.site"))
    export.add_argument("notebooks", type=Path, nargs="*", metavar="NOTEBOOK", help=say("cli.notebooks"))
    export.add_argument("--live", action="store_true", help=say("site.help"))
    return parser


def _lab(options: argparse.Namespace) -> None:
    from jupyterlab.labapp import LabApp

    from flowlab.learn.folder import JUPYTER_SETTINGS, lesson_notebooks
    from flowlab.learn.own_kernel import own_kernel
    from flowlab.learn.trust import trust_the_tour

    name, flags = _folder_and_flags(options.others, switches=list(LabApp.flags))
    folder, language = _deliver(name), get_language()
    trust_the_tour()
    settings = [os.environ.get("JUPYTER_CONFIG_PATH"), str(JUPYTER_SETTINGS)]
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, settings))
    tour = f"/lab/tree/{language}/{lesson_notebooks(language)['tour'].name}"
    if not any(".default_url" in flag for flag in flags):
        flags.append(f"--LabApp.default_url={tour}")
    with own_kernel():
        LabApp.launch_instance([f"--ServerApp.root_dir={folder}", *flags])  # type: ignore[no-untyped-call]


def _folder_and_flags(words: Sequence[str], switches: Sequence[object]) -> tuple[str | None, list[str]]:
    """Tell the folder from a flag's value: in `--port 8888 work`, and `--no-browser work`, it is `work`."""
    folders, flags = [], []
    value_is_due = False
    for word in words:
        flag, _, value = word.partition("=")
        if flag == "--notebook-dir" or flag.endswith((".root_dir", ".notebook_dir")):
            folders += [value] if value else []
            value_is_due = False
        elif word.startswith("-") or value_is_due:
            flags.append(word)
            value_is_due = word.startswith("-") and "=" not in word and word.lstrip("-") not in switches
        else:
            folders.append(word)
    if len(folders) > 1:
        raise fail(ValueError, "cli.one_folder", folders=", ".join(folders))
    return folders[0] if folders else None, flags


def _run(options: argparse.Namespace) -> None:
    from flowlab.compat.scripts import run_script

    script, *arguments = options.words
    run_script(script, arguments, options.api, options.html)


def _copy(options: argparse.Namespace) -> None:
    _deliver(options.folder)


def _deliver(name: str | None) -> Path:
    from flowlab.learn.folder import deliver

    folder = _course_folder(name)
    delivery = deliver(folder)
    print(say("cli.delivered", folder=folder, added=len(delivery.added), updated=len(delivery.updated)))
    for notebook in map(Path, delivery.outdated):
        if notebook.name[:2].isdigit():
            command = f'flowlab fresh {notebook.stem} "{folder}" --language {notebook.parent}'
            print(say("cli.outdated", notebook=notebook, command=command))
    sys.stdout.flush()
    return folder


def _fresh(options: argparse.Namespace) -> None:
    from flowlab.learn.folder import clean_copy, course_folder_around, find_lesson

    lesson, named = find_lesson(options.lesson), _course_folder(options.folder)
    folder = course_folder_around(named) if named.is_dir() else None
    if folder is None:
        raise fail(FileNotFoundError, "cli.not_a_course", path=named)
    place = named if options.folder else Path.cwd().resolve()
    by_place = (language for language in LANGUAGES if place.is_relative_to(folder / language))
    path = clean_copy(lesson, folder, options.language or next(by_place, get_language()))
    print(say("learn.clean_copy", path=path))


def _export(options: argparse.Namespace) -> None:
    (_export_live if options.live else _export_pages)(options)


def _export_live(options: argparse.Namespace) -> None:
    from flowlab.live_site.build import export_live_course, export_live_notebooks

    site = _folder(options.folder)
    if options.notebooks:
        export_live_notebooks(options.notebooks, site)
    else:
        export_live_course([options.language] if options.language else LANGUAGES, site)
    print(say("site.exported", site=site))


def _export_pages(options: argparse.Namespace) -> None:
    from flowlab.learn.own_kernel import own_kernel
    from flowlab.static_site.export import export_course, export_notebooks

    site = _folder(options.folder)
    with own_kernel():
        if options.notebooks:
            export_notebooks(options.notebooks, site)
        else:
            export_course([options.language] if options.language else LANGUAGES, site)
    print(say("cli.exported", url=(site / "index.html").as_uri()))


def _course_folder(name: str | None) -> Path:
    """The folder that is named, or else the course folder that we are in, or else the usual one."""
    from flowlab.learn.folder import course_folder_around

    return _folder(name or course_folder_around(Path.cwd()) or DEFAULT_FOLDER)


def _folder(name: str | Path) -> Path:
    folder = Path(name).expanduser().resolve()
    if folder.exists() and not folder.is_dir():
        raise fail(NotADirectoryError, "cli.not_a_folder", path=folder)
    return folder
