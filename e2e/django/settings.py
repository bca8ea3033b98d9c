"""A minimal Django project. DATABASE is its SQLite file, and USER_MODEL its AUTH_USER_MODEL."""

import os

SECRET_KEY = "only for tests"
USE_TZ = True
TIME_ZONE = "Asia/Shanghai"
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": os.environ["DATABASE"]}}
AUTH_USER_MODEL = os.environ["USER_MODEL"]
PASSWORD_HASHERS = [
    f"django.contrib.auth.hashers.{name}PasswordHasher" for name in ["PBKDF2", "PBKDF2SHA1", "Argon2", "BCryptSHA256", "BCrypt"]
]
INSTALLED_APPS = ["django.contrib.contenttypes", "django.contrib.auth", "django.contrib.sessions", "shop"]
# Without migrations, auth's tables can refer to a model of shop.
MIGRATION_MODULES = {"auth": None, "contenttypes": None}
