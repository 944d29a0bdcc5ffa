import ctypes
import sys
import threading
from pathlib import Path

import pytest

from maxent_sdm.threads import ThreadPool


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
def test_a_pool_waits_for_its_threads_native_clean_up():
    libc, key = ctypes.CDLL(None), ctypes.c_uint()
    libc.pthread_key_create(ctypes.byref(key), libc.usleep)  # a thread ends by sleeping for its value of the key

    def work():
        libc.pthread_setspecific(key, ctypes.c_void_p(200_000))
        return Path(f"/proc/self/task/{threading.get_native_id()}")

    with ThreadPool(1) as pool:
        thread = pool.submit(work).result()
        assert thread.exists()
    assert not thread.exists()
    libc.pthread_key_delete(key)
