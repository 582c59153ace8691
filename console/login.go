package console

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	idleLifetime, loginLifetime = time.Hour, 12 * time.Hour
	maxLogins, maxLoginsOfUser  = 1000, 20
	maxLoginBytes               = 16 << 10
	keyHeader                   = "Console-Key"
)

var errLoggedOut = &failure{status: http.StatusUnauthorized, Message: "you are not logged in"}

type credentials struct {
	Database string `json:"database"`
	User     string `json:"user"`
	Password string `json:"password"`
}

// A login is used with two secrets: its id, in a cookie that scripts cannot
// read, and the key to its password, which the page sends in a header. A cookie
// alone would not do, as a browser sends it to every port of the host. The
// server forgets the key, so it knows a password only during a request.
type login struct {
	id             [sha256.Size]byte // hashed
	database, user string
	sealedPassword []byte
	began, used    time.Time
}

func (l *login) expired() bool {
	return time.Since(l.used) > idleLifetime || time.Since(l.began) > loginLifetime
}

type logins struct {
	mu  sync.Mutex
	all []*login // oldest first
}

func sealer(key string) cipher.AEAD {
	sum := sha256.Sum256([]byte(key))
	// Neither call fails with a key of this size.
	block, _ := aes.NewCipher(sum[:])
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

// add records a login. A user with too many loses the oldest, and never costs
// another user one.
func (ls *logins) add(as credentials) (id, key string, err error) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.all = slices.DeleteFunc(ls.all, (*login).expired)
	var own []int
	for i, l := range ls.all {
		if l.user == as.User {
			own = append(own, i)
		}
	}
	if len(own) >= maxLoginsOfUser {
		ls.all = slices.Delete(ls.all, own[0], own[0]+1)
	}
	if len(ls.all) >= maxLogins {
		return "", "", &failure{status: http.StatusServiceUnavailable, Message: "too many users are logged in to the console"}
	}
	id, key = rand.Text(), rand.Text()
	sealed := sealer(key).Seal(nil, nil, []byte(as.Password), nil)
	ls.all = append(ls.all, &login{sha256.Sum256([]byte(id)), as.Database, as.User, sealed, time.Now(), time.Now()})
	return id, key, nil
}

func (ls *logins) open(id, key string) (credentials, error) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.all = slices.DeleteFunc(ls.all, (*login).expired)
	i := slices.IndexFunc(ls.all, hasID(id))
	if i < 0 {
		return credentials{}, errLoggedOut
	}
	l := ls.all[i]
	password, err := sealer(key).Open(nil, nil, l.sealedPassword, nil)
	if err != nil {
		return credentials{}, errLoggedOut
	}
	l.used = time.Now()
	return credentials{l.database, l.user, string(password)}, nil
}

func (ls *logins) remove(id string) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.all = slices.DeleteFunc(ls.all, hasID(id))
}

func hasID(id string) func(*login) bool {
	hashed := sha256.Sum256([]byte(id))
	return func(l *login) bool { return l.id == hashed }
}

// loginCookie is named for the port, so that two servers on a host keep apart.
func loginCookie(r *http.Request, id string) *http.Cookie {
	return &http.Cookie{
		Name: "dowse_console" + (&url.URL{Host: r.Host}).Port(), Value: id,
		Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: r.TLS != nil,
	}
}

func loginID(r *http.Request) string {
	cookie, err := r.Cookie(loginCookie(r, "").Name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (c *console) loggedIn(r *http.Request) (credentials, error) {
	return c.logins.open(loginID(r), r.Header.Get(keyHeader))
}

func (c *console) logIn(w http.ResponseWriter, r *http.Request) (any, error) {
	r.Body = http.MaxBytesReader(w, r.Body, maxLoginBytes)
	as, err := decode[credentials](r)
	if err != nil {
		return nil, err
	}
	// A zero byte would end a field of the startup message, and begin another.
	if strings.ContainsRune(as.User+as.Database, 0) {
		return nil, errors.New("a name cannot hold a zero byte")
	}
	if err := c.connect(r.Context(), c.quick, as, func(*transaction) error { return nil }); err != nil {
		slog.Warn("a login to the console failed", "user", as.User, "client", r.RemoteAddr)
		return nil, err
	}
	c.logins.remove(loginID(r))
	id, key, err := c.logins.add(as)
	if err != nil {
		return nil, err
	}
	http.SetCookie(w, loginCookie(r, id))
	return map[string]string{"key": key}, nil
}

func (c *console) logOut(w http.ResponseWriter, r *http.Request) (any, error) {
	c.logins.remove(loginID(r))
	cookie := loginCookie(r, "")
	cookie.MaxAge = -1
	http.SetCookie(w, cookie)
	return struct{}{}, nil
}
