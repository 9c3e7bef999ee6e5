from types import SimpleNamespace

import pytest

from scrapeline.backends.aws.names import Names
from scrapeline.infra.environment import Environment
from scrapeline.infra.errors import DeployError
from scrapeline.infra.settings import Settings, load_settings
from scrapeline.targets import Project
from tests.infra.projects import CHECKOUT, KEY, TOPIC, target, write


def test_dev_and_prod_exist_without_a_file(tmp_path):
    dev, prod = load_settings(tmp_path, "dev"), load_settings(tmp_path, "prod")
    assert (dev.protect_data, dev.arm_schedules) == (False, False)
    assert (prod.protect_data, prod.arm_schedules) == (True, True)


def test_a_file_overrides_only_the_keys_that_it_gives(tmp_path):
    prod = load_settings(write(tmp_path, {"environments.toml": '[prod]\nregion = "eu-west-3"'}), "prod")
    assert (prod.region, prod.arm_schedules) == ("eu-west-3", True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_notepad_saved_reads_like_any_other(tmp_path, encoding):
    (tmp_path / "environments.toml").write_text('[prod]\r\nregion = "eu-west-3"\r\n', encoding)
    assert load_settings(tmp_path, "prod").region == "eu-west-3"


def test_a_tag_may_have_a_decomposed_accent_or_the_name_of_a_setting_that_is_set(tmp_path):
    text = '[prod]\nregion = "eu-west-3"\ntags = { region = "Gene\\u0300ve" }'
    assert load_settings(write(tmp_path, {"environments.toml": text}), "prod").tags == {"region": "Gen\xe8ve"}


def test_a_new_environment_protects_its_data_and_starts_nothing(tmp_path):
    staging = load_settings(write(tmp_path, {"environments.toml": "[staging]"}), "staging")
    assert (staging.protect_data, staging.arm_schedules) == (True, False)


@pytest.mark.parametrize(
    ("env", "text", "message"),
    [
        ("prd", "[staging]", r"no environment 'prd'. Choose one of dev, prod, staging, or add \[prd\]"),
        ("dev-2", "[dev-2]", "up to 12 lower-case letters and digits"),
        ("dev", "[dev]\nretention = 3", "dev.retention: No such setting.*retention_days"),
        ("dev", "[dev]\naccount = 123456789012", "dev.account: Write 12 digits, in quotes"),
        ("dev", '[dev]\nregion = "Paris"', "dev.region: Write a region's code"),
        ("dev", '[dev]\nalarm_email = "ops"', "dev.alarm_email: Write one e-mail address"),
        ("dev", '[dev]\nprotect_data = "no"', "dev.protect_data: .*boolean"),
        ("dev", "[dev]\nparsers = 1", "dev.parsers: .* 2"),
        ("dev", "[dev]\nlog_retention_days = 10", "dev.log_retention_days: .*7, 14"),
        ("dev", 'region = "eu-west-3"', "region stands outside any environment"),
        ("dev", '[dev]\ntags = ["team"]', "dev.tags: Write a table"),
        ("dev", "[dev]\ntags.centre = 42", "dev.tags: Write the value of 'centre' as text, in quotes"),
        (
            "dev",
            '[dev]\ntags.acme.team = "a"',
            "dev.tags: 'acme' is a table. Put a key that has a dot in quotes",
        ),
        ("dev", '[dev]\ntags.team = "R&D"', "dev.tags: Write the value of 'team' with 1 to 256 letters"),
        ("dev", '[dev]\ntags.team = ""', "dev.tags: Write the value of 'team' with 1 to 256 letters"),
        ("dev", '[dev]\ntags."AWS:team" = "a"', "dev.tags: Rename 'AWS:team'"),
        ("dev", '[dev]\ntags = { team = "a", Team = "b" }', "dev.tags: IAM takes 'team' and 'Team' for one"),
        ("dev", "[dev.tags]\n" + "".join(f't{n} = "a"\n' for n in range(41)), "dev.tags: Give at most 40"),
        ("dev", f'[dev.tags]\nkms_key = "{KEY}"', "dev.tags: 'kms_key' is a setting. Move it above the tags"),
        ("dev", '[dev]\nvpc = "main"', "dev.vpc: Write the VPC's id"),
        ("dev", '[dev]\nvpc = "vpc-0a1b2c3d"', "dev.subnets: `vpc` is set, so list the private subnets"),
        ("dev", '[dev]\nsubnets = ["subnet-0a1b2c3d"]', "dev.vpc: .* need the id of their VPC"),
        ("dev", '[dev]\nsecurity_groups = ["sg-0a1b2c3d"]', "dev.vpc: .* need the id of their VPC"),
        ("dev", '[dev]\nsubnets = "subnet-0a1b2c3d"', "dev.subnets: Write a list"),
        ("dev", '[dev]\nsecurity_groups = ["default"]', "dev.security_groups: Write a list"),
        ("dev", '[dev]\nsubnets = ["subnet-0a1b2c3d", "subnet-0a1b2c3d"]', "dev.subnets: .* is there twice"),
        ("dev", '[dev]\nkms_key = "alias/data"', "dev.kms_key: Write the key's ARN"),
        ("dev", f'[dev]\nregion = "eu-west-3"\nkms_key = "{KEY}"', "dev.kms_key: .*`region` says eu-west-3"),
        ("dev", f'[dev]\nalarm_topic = "{TOPIC}.fifo"', "dev.alarm_topic: .* not FIFO"),
        (
            "dev",
            f'[dev]\nalarm_topic = "{TOPIC}"\nalarm_email = "a@b.example"',
            "dev.alarm_email: .*Subscribe",
        ),
        (
            "dev",
            f'[dev]\nkms_key = "{KEY}"\nalarm_topic = "{TOPIC.replace("us-east-1", "eu-west-3")}"',
            "dev.alarm_topic: It is in eu-west-3, but `kms_key` says us-east-1",
        ),
        ("dev", "[dev", "environments.toml: line 1: not valid TOML"),
    ],
)
def test_a_mistake_is_named_with_its_fix(tmp_path, env, text, message):
    with pytest.raises(DeployError, match=message):
        load_settings(write(tmp_path, {"environments.toml": text}), env)


def test_every_setting_is_documented():
    page = (CHECKOUT / "docs/reference/environments.md").read_text()
    assert [name for name in Settings.model_fields if f"| `{name}` |" not in page] == []


@pytest.mark.parametrize(
    ("text", "settings", "megabytes"),
    [
        (target(), {}, 256),
        (target('fetch.max_size = "50MB"'), {}, 512),
        (target("fetch.concurrency = 8"), {}, 512),
        (target() + 'fields.manual = { css = "a", type = "file" }', {}, 512),
        (target().replace("url =", "sitemap ="), {}, 512),
        (target("fetch.concurrency = 8"), {"fetcher_mb": 320}, 320),
        (target('fetch = { concurrency = 40, max_size = "1MB" }'), {}, 512),
        (target() + 'render = "auto"', {}, 512),
        (target() + 'render = "always"', {}, 256),
        (target('fetch.blocked = { css = "#wall" }'), {}, 512),
        (target('fetch.blocked = { text = "Go away" }'), {}, 256),
    ],
    ids=[
        "plain",
        "large bodies",
        "many bodies",
        "files",
        "sitemap",
        "set",
        "many requests",
        "auto",
        "always",
        "css rule",
        "text rule",
    ],
)
def test_the_fetchers_get_the_memory_that_the_heaviest_target_needs(tmp_path, text, settings, megabytes):
    project = Project(write(tmp_path, {"targets/light.toml": target(), "targets/other.toml": text}))
    targets = list(map(project.target, project.names()))
    assert Environment(Names("dev"), Settings(**settings), targets).fetcher_mb == megabytes


@pytest.mark.parametrize(
    ("targets", "settings", "needed"),
    [
        (1, {}, 8),
        (2, {}, 10),
        (5, {}, 10),
        (5, {"submission_fetchers": 4}, 14),
        (5, {"active_targets": 1}, 8),
    ],
)
def test_submissions_add_to_the_concurrency_unless_they_borrow_a_targets_fetchers(targets, settings, needed):
    one = SimpleNamespace(
        fetch=SimpleNamespace(concurrency=2), uses_high_priority=False, has_several_hosts=False
    )
    assert Environment(Names("dev"), Settings(**settings), [one] * targets).concurrency == needed
