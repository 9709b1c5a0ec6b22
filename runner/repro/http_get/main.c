/* One GET. The URL comes on standard input, as it may hold a password that `ps` would show. The
 * body goes to standard output, and is whole only if the exit status is 0. EX_TEMPFAIL means that
 * another attempt may succeed. The runner keeps the deadline and counts the bytes. */
#include "plugins/sdk/io.h"
#include "runner/repro/transfer.h"
#include "runner/support/version.h"

/* What replaces CURLOPT_PROTOCOLS is newer than the libcurl of RHEL 9 and Ubuntu 22.04. */
#define CURL_DISABLE_DEPRECATION
#include <curl/curl.h>
#include <stdlib.h>
#include <strings.h>
#include <sysexits.h>
#include <unistd.h>

#define CONNECT_SECONDS 10L
#define MOST_REDIRECTS 5L
#define HTTP_OK 200L

static bool status_may_pass(long status)
{
    return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
}

static bool fault_may_pass(CURLcode code)
{
    static const CURLcode passing[] = {
        CURLE_COULDNT_RESOLVE_PROXY,
        CURLE_COULDNT_RESOLVE_HOST,
        CURLE_COULDNT_CONNECT,
        CURLE_OPERATION_TIMEDOUT,
        CURLE_SSL_CONNECT_ERROR,
        CURLE_SEND_ERROR,
        CURLE_RECV_ERROR,
        CURLE_GOT_NOTHING,
        CURLE_PARTIAL_FILE,
        CURLE_HTTP2,
        CURLE_HTTP2_STREAM,
    };
    for (size_t i = 0; i < COUNT_OF(passing); i++)
        if (passing[i] == code)
            return true;
    return false;
}

static void set_from_variable(CURL *curl, CURLoption option, const char *variable)
{
    const char *value = getenv(variable);
    if (value && *value)
        curl_easy_setopt(curl, option, value);
}

/* By default libcurl verifies certificates, reads no .netrc, keeps no cookies, and drops the URL's
 * password when a redirect changes the host, the port or the scheme. */
static bool configure(CURL *curl, const char *url)
{
    bool is_plain = strncasecmp(url, "http:", strlen("http:")) == 0;
    long schemes = CURLPROTO_HTTPS | (is_plain ? CURLPROTO_HTTP : 0);
    set_from_variable(curl, CURLOPT_CAINFO, "SSL_CERT_FILE");
    set_from_variable(curl, CURLOPT_CAPATH, "SSL_CERT_DIR");
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "Lockstep/" LOCKSTEP_VERSION);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, MOST_REDIRECTS);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_MAXFILESIZE_LARGE, (curl_off_t)LARGEST_DOWNLOAD);
    return curl_easy_setopt(curl, CURLOPT_PROTOCOLS, schemes) == CURLE_OK &&
           curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS, schemes) == CURLE_OK &&
           curl_easy_setopt(curl, CURLOPT_URL, url) == CURLE_OK;
}

/* A gateway's sign-in page comes with status 200 too. */
static bool is_web_page(CURL *curl)
{
    const char *type = NULL;
    curl_easy_getinfo(curl, CURLINFO_CONTENT_TYPE, &type);
    return type && strncasecmp(type, "text/html", strlen("text/html")) == 0;
}

static int get(CURL *curl)
{
    static char detail[CURL_ERROR_SIZE];
    long status = 0;
    long redirects = 0;
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail);
    CURLcode code = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(curl, CURLINFO_REDIRECT_COUNT, &redirects);
    if (code == CURLE_OK && is_web_page(curl)) {
        fprintf(stderr, "HTTP status %ld with a web page, perhaps to sign in on\n", status);
        return EX_UNAVAILABLE;
    }
    if (code == CURLE_OK && status == HTTP_OK)
        return fflush(stdout) == 0 ? EX_OK : EX_IOERR;
    if (code == CURLE_OK || code == CURLE_HTTP_RETURNED_ERROR) {
        fprintf(stderr, "HTTP status %ld\n", status);
        return status_may_pass(status) ? EX_TEMPFAIL : EX_UNAVAILABLE;
    }
    if (code == CURLE_FILESIZE_EXCEEDED)
        fprintf(stderr, "larger than the limit of %zu MiB\n", LARGEST_DOWNLOAD / MIB);
    else if (code == CURLE_UNSUPPORTED_PROTOCOL && redirects > 0)
        fputs("refused a redirect that is not to https://\n", stderr);
    else
        fprintf(stderr, "%s\n", detail[0] ? detail : curl_easy_strerror(code));
    return fault_may_pass(code) ? EX_TEMPFAIL : EX_UNAVAILABLE;
}

int main(void)
{
    struct buffer url = {0};
    while (io_read(STDIN_FILENO, &url) == IO_MOVED) {
    }
    int status = EX_SOFTWARE;
    CURL *curl = curl_easy_init();
    if (curl && configure(curl, buffer_string(&url)))
        status = get(curl);
    else
        fputs("libcurl cannot be set up for this URL\n", stderr);
    curl_easy_cleanup(curl);
    curl_global_cleanup();
    buffer_free(&url);
    return status;
}
