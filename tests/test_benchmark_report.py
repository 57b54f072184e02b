from benchmarks.report import with_progress


def test_progress_shows_each_result_before_the_next_is_computed(capsys):
    shown_before = []

    def work():
        for result in "ab":
            shown_before.append(capsys.readouterr().err)
            yield result

    assert list(with_progress("Jobs", work(), 2)) == ["a", "b"]
    assert shown_before == ["Jobs: 0 of 2\n", "Jobs: 1 of 2\n"]
    assert capsys.readouterr() == ("", "Jobs: 2 of 2\n")
