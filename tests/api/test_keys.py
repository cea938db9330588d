"""Keys: made and revoked over HTTP and from the command line, and stored only as hashes."""

from tests.servers import ADMIN_KEY, Client, eventually, in_thread, plainscore


def test_a_key_works_until_it_is_revoked(any_client):
    made = any_client.post("/keys", json={"name": "shop", "role": "checkout"}).json()
    with Client(any_client.url, made["key"]) as shop:
        assert shop.get("/keys/me").json()["permissions"] == ["report_outcomes", "score"]
        assert shop.get("/keys").status_code == 403
        assert any_client.delete(f"/keys/{made['id']}").status_code == 204
        assert shop.get("/keys/me").status_code == 401
    assert made["key"] not in any_client.get("/keys").text
    assert any_client.delete("/keys/nothing").status_code == 404


def test_the_last_admin_key_cannot_be_revoked(client):
    assert client.delete(f"/keys/{client.get('/keys/me').json()['id']}").status_code == 409


def test_a_missing_or_wrong_key_is_refused(client):
    for key in (None, "wrong"):
        with Client(client.url, key) as stranger:
            reply = stranger.post("/score/fraud", json={})
            assert (reply.status_code, reply.headers["www-authenticate"]) == (401, "Bearer")
            assert (
                stranger.get("/health/ready").status_code == stranger.get("/openapi.json").status_code == 200
            )


def test_the_command_line_reaches_a_running_service_and_no_file_holds_a_key(client):
    folder = ("--data-dir", client.settings.data_dir)
    key = plainscore("keys", "create", "analyst", "--role", "ops", *folder).stdout.strip()
    with Client(client.url, key) as analyst:
        me = analyst.get("/keys/me").json()
        assert me["role"] == "ops" and me["id"] in plainscore("keys", "list", *folder).stdout
        assert plainscore("keys", "revoke", me["id"], *folder).returncode == 0
        eventually(lambda: analyst.get("/keys/me").status_code == 401)
    stored = b"".join(path.read_bytes() for path in client.settings.data_dir.glob("plainscore.db*"))
    assert b"analyst" in stored and key.encode() not in stored and ADMIN_KEY.encode() not in stored


def test_changing_the_admin_key_setting_revokes_the_old_key(make_settings):
    with in_thread(make_settings()):
        pass
    with in_thread(make_settings(admin_key="another")) as old, Client(old.url, "another") as new:
        assert (old.get("/keys").status_code, new.get("/keys").status_code) == (401, 200)
