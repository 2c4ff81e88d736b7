package io.icebergfast.catalog.rest;

import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import org.apache.iceberg.rest.HTTPHeaders;
import org.apache.iceberg.rest.HTTPRequest;
import org.apache.iceberg.rest.ImmutableHTTPRequest;
import org.apache.iceberg.rest.RESTClient;
import org.apache.iceberg.rest.auth.AuthSession;
import org.apache.iceberg.rest.auth.OAuth2Util;
import org.jspecify.annotations.Nullable;

/** The OAuth tokens that replace those which a catalog refused before their time. */
final class TokenRenewer {
  /** It lapses once stock's own timer has given the session a token other than {@code refused}. */
  private record Renewal(@Nullable String refused, String token) {}

  // Not behind the limit on reads, or a read that holds the last slot could never get its token.
  private final RESTClient exchanges;
  private final Map<AuthSession, Renewal> renewals =
      Collections.synchronizedMap(new WeakHashMap<>());

  TokenRenewer(RESTClient client) {
    this.exchanges = client.withAuthSession(AuthSession.EMPTY);
  }

  @Nullable String current(AuthSession session) {
    if (!(session instanceof OAuth2Util.AuthSession oauth)) {
      return null;
    }
    Renewal renewal = renewals.get(session);
    return renewal != null && Objects.equals(renewal.refused, oauth.token())
        ? renewal.token
        : oauth.token();
  }

  /** The session, signing with its renewed token while it has one. */
  AuthSession signer(AuthSession session) {
    return new AuthSession() {
      @Override
      public HTTPRequest authenticate(HTTPRequest request) {
        String token = renewals.containsKey(session) ? current(session) : null;
        return session.authenticate(
            token == null
                ? request
                : ImmutableHTTPRequest.builder()
                    .from(request)
                    .headers(
                        request
                            .headers()
                            .putIfAbsent(HTTPHeaders.of(OAuth2Util.authHeaders(token))))
                    .build());
      }

      @Override
      public void close() {}
    };
  }

  /** Returns whether there is a new token. Concurrent callers share one exchange. */
  synchronized boolean renew(AuthSession session, @Nullable String refused) {
    if (session instanceof OAuth2Util.AuthSession oauth
        && Objects.equals(current(session), refused)) {
      if (oauth.credential() == null) {
        var unused = oauth.refresh(exchanges);
      } else {
        String token =
            OAuth2Util.fetchToken(
                    exchanges,
                    Map.of(),
                    oauth.credential(),
                    oauth.scope(),
                    oauth.oauth2ServerUri(),
                    oauth.optionalOAuthParams())
                .token();
        renewals.put(session, new Renewal(oauth.token(), token));
        return true;
      }
    }
    return !Objects.equals(current(session), refused);
  }
}
