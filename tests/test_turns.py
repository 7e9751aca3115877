import threading
import time
from concurrent.futures import ThreadPoolExecutor

from biokeep.turns import Turns

NEVER_S = 60


def test_threads_run_one_at_a_time():
    turns, inside, most = Turns(NEVER_S), [], []

    def work(_):
        turns.take()
        inside.append(None)
        time.sleep(0.0005)
        most.append(len(inside))
        inside.pop()
        turns.give_up()

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(work, range(100)))
    assert most == [1] * 100


def passes(turns, within_s):
    thread = threading.Thread(target=lambda: (turns.take(), turns.give_up()), daemon=True)
    thread.start()
    thread.join(within_s)
    return not thread.is_alive()


def test_a_thread_that_overstays_holds_nobody_up():
    turns = Turns(0.01)
    turns.take()
    assert passes(turns, NEVER_S)
    turns.give_up()
    assert passes(turns, NEVER_S)


def test_a_waiting_thread_steps_aside_and_gets_its_turn_back():
    turns = Turns(NEVER_S)
    turns.take()
    with turns.aside():
        assert passes(turns, NEVER_S / 2)
    assert not passes(turns, 0.05)
    turns.give_up()


def test_stepping_aside_takes_no_turn_for_a_thread_that_had_none():
    turns = Turns(NEVER_S)
    with turns.aside():
        pass
    assert passes(turns, NEVER_S / 2)
