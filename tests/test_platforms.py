import plistlib

import pytest

from scripts import dev
from scripts.bundling import identity, notices


@pytest.mark.parametrize(
    ("python", "system", "named"),
    [
        ((3, 10), ("linux", "x86_64", "2.36"), "Python 3.11 to 3.14"),
        ((3, 15), ("win32", "amd64", ""), "this is 3.15"),
        ((3, 12), ("win32", "arm64", ""), "Windows on Arm"),
        ((3, 12), ("win32", "win32", ""), "32 bits"),
        ((3, 12), ("darwin", "x86_64", "15.1"), "Intel Macs"),
        ((3, 12), ("darwin", "arm64", "13.7.2"), "macOS 14"),
        ((3, 12), ("linux", "x86_64", "2.31"), "glibc 2.34"),
        ((3, 12), ("linux", "x86_64", ""), "glibc 2.34"),  # musl
        ((3, 12), ("linux", "aarch64", "2.36"), "2.39"),
    ],
)
def test_set_up_names_what_has_no_wheels(python, system, named):
    assert named in dev.why_no_wheels(python, *system)


@pytest.mark.parametrize("python", [(3, 11), (3, 14)])
def test_set_up_accepts_what_has_wheels(python):
    macs = [("darwin", "arm64", version) for version in ("14.0", "26.1")]
    for system in (("win32", "amd64", ""), ("linux", "x86_64", "2.34"), *macs, dev.this_system()):
        assert dev.why_no_wheels(python, *system) == ""


def test_set_up_asks_for_openmp_until_it_is_there(tmp_path, monkeypatch):
    monkeypatch.setattr(dev, "MAC_OPENMP", (tmp_path / "homebrew", tmp_path / "macports"))
    assert "brew install libomp" in dev.missing_for_boosting("darwin")
    (tmp_path / "macports").touch()
    assert dev.missing_for_boosting("darwin") == ""


def test_the_notices_hold_qts_licence_without_debians_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(notices.metadata, "distributions", list)
    text = " ".join(notices.write([], tmp_path).read_text("utf-8").split())
    for name in ("GNU LESSER GENERAL", "GNU GENERAL"):
        assert f"{name} PUBLIC LICENSE Version 3" in text


def test_the_mac_app_owns_the_projects_type():
    properties = plistlib.loads(plistlib.dumps(identity.mac_properties("15.7.1")))
    (declared,) = properties["UTExportedTypeDeclarations"]
    (owned,) = (x for x in properties["CFBundleDocumentTypes"] if x["LSHandlerRank"] == "Owner")
    assert owned["LSItemContentTypes"] == [declared["UTTypeIdentifier"]]
    assert declared["UTTypeTagSpecification"] == {"public.filename-extension": ["leafwise"]}
    assert properties["LSMinimumSystemVersion"] == "15.0"
