from tests.support import git_in
from tui_transform.engine.history.git_head import read_head


def test_the_commit_and_branch_agree_with_git(tmp_path):
    def git(command):
        return git_in(repository, *command.split())

    repository = tmp_path / "repository"
    (project := repository / "shop").mkdir(parents=True)
    git("init -q -b feature/tea")
    assert read_head(project) == (None, None)
    git("commit -q --allow-empty -m first")
    commit = git("rev-parse HEAD")
    assert read_head(project) == (commit, "feature/tea")
    git("worktree add -q ../linked")
    git("pack-refs --all")
    assert read_head(project) == (commit, "feature/tea")
    assert read_head(tmp_path / "linked") == (commit, "linked")
    git("checkout -q --detach")
    assert read_head(project) == (commit, None)
