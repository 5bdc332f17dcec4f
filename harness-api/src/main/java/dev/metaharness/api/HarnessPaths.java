package dev.metaharness.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.regex.Pattern;

/** Which paths may be part of a harness. */
final class HarnessPaths {
    private static final int MAX_NAME_BYTES = 255;
    private static final int MAX_PATH_LENGTH = 512;

    private static final Pattern LEFT_OUT = Pattern.compile(
            String.join(
                    "|",
                    "\\.(git|hg|svn|DS_Store)|Thumbs\\.db|__pycache__",
                    "\\.env([.-].*|rc)?|.*\\.env",
                    "\\.(ssh|aws|gnupg|kube|netrc|npmrc|pypirc|pgpass|git-credentials)",
                    "id_(rsa|dsa|ecdsa|ed25519)|.*\\.(pem|key|p12|pfx|jks|keystore)",
                    "\\.?(credentials|secrets?)(\\.(json|ya?ml|toml|properties))?"),
            Pattern.CASE_INSENSITIVE);

    private HarnessPaths() {}

    /** Whether a file or folder of this name holds version control, litter or secrets. */
    static boolean isLeftOut(String name) {
        return LEFT_OUT.matcher(name).matches();
    }

    static void requireSafe(String path) {
        if (path.startsWith("/") || (path.length() > 1 && path.charAt(1) == ':')) {
            throw unsafe(path, "is absolute");
        }
        if (path.length() > MAX_PATH_LENGTH) {
            throw unsafe(path.substring(0, 40) + "...", "is longer than " + MAX_PATH_LENGTH + " characters");
        }
        for (int i = 0; i < path.length(); i++) {
            if (path.charAt(i) == '\\' || Character.isISOControl(path.charAt(i))) {
                throw unsafe(path, "holds a backslash or a control character");
            }
        }
        for (String name : path.split("/", -1)) {
            if (name.equals("..")) {
                throw unsafe(path, "leaves the harness");
            }
            if (name.isEmpty() || name.equals(".")) {
                throw unsafe(path, "has an empty or '.' part");
            }
            if (name.getBytes(UTF_8).length > MAX_NAME_BYTES) {
                throw unsafe(path, "has a name longer than " + MAX_NAME_BYTES + " bytes");
            }
        }
    }

    private static IllegalArgumentException unsafe(String path, String cause) {
        return new IllegalArgumentException("The path '" + path.replaceAll("\\p{Cntrl}", "?") + "' " + cause
                + "; use a relative path such as prompts/system.md");
    }
}
